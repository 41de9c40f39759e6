package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/internal/input"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

// asHPAV2 returns the object as autoscaling/v2, or nil if it is no autoscaler.
func asHPAV2(object input.Object) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	switch value := object.Value.(type) {
	case *autoscalingv2.HorizontalPodAutoscaler:
		return value, nil
	case *autoscalingv1.HorizontalPodAutoscaler:
		return kube.HPAV2(value)
	}
	return nil, nil
}

// readOneHPA returns the only autoscaler that -n and the name, if any, leave.
func (a *app) readOneHPA(name string) (ref workload.Ref, spec hpa.Spec, err error) {
	var found []string
	err = a.read(func(object input.Object) error {
		if !a.reports(object.Namespace) || name != "" && object.Name != name {
			return nil
		}
		autoscaler, err := asHPAV2(object)
		if autoscaler == nil {
			return err
		}
		ref = workload.Ref{Namespace: object.Namespace, Name: object.Name}
		found = append(found, ref.String())
		spec, err = kube.HPASpec(autoscaler)
		return err
	})
	switch {
	case err != nil:
	case len(found) == 0:
		err = errNoHPA(name)
	case len(found) > 1:
		const mostListed = 5
		err = fmt.Errorf("the input has %d autoscalers, such as %s; choose one by its name and -n",
			len(found), strings.Join(found[:min(len(found), mostListed)], ", "))
	}
	return ref, spec, err
}

func errNoHPA(name string) error {
	if name == "" {
		return errors.New("the input has no HorizontalPodAutoscaler")
	}
	return fmt.Errorf("the input has no HorizontalPodAutoscaler named %q", name)
}

// controllerFlags are the settings that a cluster has for all its autoscalers.
type controllerFlags struct {
	tolerance float64
	window    time.Duration
}

func (f *controllerFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.tolerance, "tolerance", 0.1, "the cluster's --horizontal-pod-autoscaler-tolerance")
	cmd.Flags().DurationVar(&f.window, "downscale-stabilization", 5*time.Minute,
		"the cluster's --horizontal-pod-autoscaler-downscale-stabilization")
}

func (f *controllerFlags) controller() hpa.Controller {
	return hpa.Controller{Tolerance: workload.Some(f.tolerance), DownscaleStabilization: workload.Some(f.window)}
}

// optionalCell spells a value for a table, or a dash if there is none.
func optionalCell[T any](value workload.Optional[T]) string {
	if v, ok := value.Get(); ok {
		return fmt.Sprint(v)
	}
	return "-"
}

// optionalName returns the argument of a command that takes at most one.
func optionalName(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
