// Command controller is a warm-pool operator: it keeps started pods ready, and
// hands one to each PodClaim. Every sizing rule comes from setpoint's pool package.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/setpoint/setpoint/examples/controller/internal/warmpool"
)

func main() {
	options := ctrl.Options{
		Scheme:           warmpool.Scheme(),
		Cache:            warmpool.CacheOptions(),
		LeaderElection:   true,
		LeaderElectionID: "warmpool-controller",
		// Safe because the process exits as soon as the manager stops.
		LeaderElectionReleaseOnCancel: true,
	}
	flag.StringVar(&options.LeaderElectionNamespace, "leader-election-namespace", "warmpool-system", "namespace of the leader's Lease")
	flag.StringVar(&options.Metrics.BindAddress, "metrics-address", "127.0.0.1:8080", "where to serve /metrics")
	flag.StringVar(&options.HealthProbeBindAddress, "probe-address", "127.0.0.1:8081", "where to serve /healthz and /readyz")
	pace := flag.Duration("pace", 200*time.Millisecond, "how long to gather changes before a pool's next round")
	flag.Parse()

	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	if err := run(options, *pace); err != nil {
		logger.Error(err, "controller stopped")
		os.Exit(1)
	}
}

func run(options ctrl.Options, pace time.Duration) error {
	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return fmt.Errorf("creating the manager: %w", err)
	}
	if err := errors.Join(
		warmpool.Register(manager, pace),
		manager.AddHealthzCheck("ping", healthz.Ping),
		manager.AddReadyzCheck("ping", healthz.Ping),
	); err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
