// Setpoint gives Kubernetes' scaling decisions, with their reasons, for
// manifests and cluster dumps. Run "setpoint help" for its commands.
package main

import (
	"os"

	"github.com/setpoint/setpoint/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
