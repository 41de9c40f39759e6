package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// kubernetesVersion is the release whose decisions setpoint gives.
const kubernetesVersion = "1.37"

func versionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  setpoint version -o json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			answer := struct {
				Version    string `json:"version"`
				Kubernetes string `json:"kubernetes"`
				Go         string `json:"go"`
			}{version(), kubernetesVersion, runtime.Version()}
			return a.print(answer, func(p *page) {
				p.line("setpoint %s (the rules of Kubernetes %s, built with %s)", answer.Version, answer.Kubernetes, answer.Go)
			})
		},
	}
}

// version is the module version that the go command stamped into the program.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
