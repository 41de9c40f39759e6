package cli

import "github.com/spf13/cobra"

func capacityCommands(a *app) []*cobra.Command {
	return []*cobra.Command{nodesCommand(a), fitCommand(a), sizeCommand(a)}
}
