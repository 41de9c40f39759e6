package cli

import "github.com/spf13/cobra"

func hpaCommands(a *app) []*cobra.Command {
	return []*cobra.Command{
		parentCommand("hpa", "Explain, replay and simulate a HorizontalPodAutoscaler",
			hpaExplainCommand(a),
			hpaReplayCommand(a),
			hpaSimCommand(a),
		),
	}
}
