// Package hpa_test runs Kubernetes' horizontal pod autoscaler beside setpoint's.
package hpa_test

import (
	"flag"
	"os"
	"testing"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
)

var update = flag.Bool("update", false, "save Kubernetes' answers for the tests of packages hpa and kube")

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	// One of the default handlers sleeps by the wall clock, which a bubble's time never reaches.
	utilruntime.ErrorHandlers = nil
	os.Exit(m.Run())
}
