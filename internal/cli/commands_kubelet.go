package cli

import "github.com/spf13/cobra"

func kubeletCommands(a *app) []*cobra.Command {
	return []*cobra.Command{qosCommand(a), evictCommand(a), allocatableCommand(a)}
}
