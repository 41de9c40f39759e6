package cli

import "github.com/spf13/cobra"

func doctorCommands(a *app) []*cobra.Command {
	return []*cobra.Command{}
}
