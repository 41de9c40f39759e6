package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/setpoint/setpoint/doctor"
	"github.com/setpoint/setpoint/internal/input"
)

const failNever = "never"

type doctorOptions struct {
	disable, only []string
	failOn        string
	listRules     bool
}

func doctorCommand(a *app) *cobra.Command {
	var options doctorOptions
	cmd := &cobra.Command{
		Use:   "doctor -f FILE",
		Short: "Find scaling faults in manifests or a cluster dump",
		Long: `Doctor finds the scaling faults that take arithmetic across objects. Each finding
has the rule, the object, the numbers and the change that fixes it. The checks of
room run only if the input has Nodes.

The exit status is 1 if there is a finding. To turn rules off for one object, list
them in its annotation ` + doctor.DisableAnnotation + `.`,
		Example: `  helm template ./chart | setpoint doctor -f -
  setpoint doctor -f cluster.json -n shop --fail-on error
  setpoint doctor -f deploy/ --disable single-replica-unprotected
  setpoint doctor --list-rules`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runDoctor(a, cmd, options) },
	}
	a.fileFlag(cmd, "manifests or a dump")
	flags := cmd.Flags()
	flags.StringSliceVar(&options.disable, "disable", nil, "turn these `rules` off")
	flags.StringSliceVar(&options.only, "only", nil, "apply only these `rules`")
	flags.StringVar(&options.failOn, "fail-on", string(doctor.Warning), "the least `severity` that exits with 1: warning, error or never")
	flags.BoolVar(&options.listRules, "list-rules", false, "list the rules and stop")
	var names []string
	for _, rule := range doctor.Rules() {
		names = append(names, string(rule))
	}
	completeWith(cmd, "disable", names...)
	completeWith(cmd, "only", names...)
	completeWith(cmd, "fail-on", failLevels()...)
	return cmd
}

func failLevels() []string { return []string{string(doctor.Warning), string(doctor.Error), failNever} }

func runDoctor(a *app, cmd *cobra.Command, options doctorOptions) error {
	config, err := options.config(cmd)
	switch {
	case err != nil:
		return err
	case !slices.Contains(failLevels(), options.failOn):
		return usageError(cmd, "--fail-on must be warning, error or never, not %q", options.failOn)
	case options.listRules:
		return printRules(a)
	}
	var objects doctor.Objects
	examined := 0
	err = a.read(func(o input.Object) error {
		if object, ok := o.Value.(runtime.Object); ok {
			examined++
			return objects.Add(object)
		}
		return nil
	})
	if err != nil {
		return err
	}
	returnGarbage()
	findings, err := doctor.Check(config, &objects)
	if err != nil {
		return err
	}
	// Under -n, a node's fault is no fault of the namespace.
	findings = slices.DeleteFunc(findings, func(f doctor.Finding) bool { return a.namespace != "" && f.Namespace != a.namespace })
	if err := printFindings(a, findings, examined); err != nil {
		return err
	}
	if slices.ContainsFunc(findings, options.fails) {
		return errFault
	}
	return nil
}

func (o doctorOptions) config(cmd *cobra.Command) (doctor.Config, error) {
	for _, name := range slices.Concat(o.disable, o.only) {
		if !slices.Contains(doctor.Rules(), doctor.Rule(name)) {
			return doctor.Config{}, usageError(cmd, "%q is not a rule; --list-rules lists them", name)
		}
	}
	var config doctor.Config
	for _, rule := range doctor.Rules() {
		if slices.Contains(o.disable, string(rule)) || len(o.only) > 0 && !slices.Contains(o.only, string(rule)) {
			config.Disabled = append(config.Disabled, rule)
		}
	}
	return config, nil
}

func (o doctorOptions) fails(finding doctor.Finding) bool {
	return o.failOn == string(doctor.Warning) || o.failOn == string(finding.Rule.Severity())
}

func printFindings(a *app, findings []doctor.Finding, examined int) error {
	type findingJSON struct {
		Rule      doctor.Rule     `json:"rule"`
		Severity  doctor.Severity `json:"severity"`
		Kind      string          `json:"kind"`
		Namespace string          `json:"namespace"`
		Name      string          `json:"name"`
		Message   string          `json:"message"`
		Fix       string          `json:"fix"`
	}
	rows := []findingJSON{}
	bySeverity := map[doctor.Severity]int{}
	for _, f := range findings {
		rows = append(rows, findingJSON{f.Rule, f.Rule.Severity(), f.Kind, f.Namespace, f.Name, f.Problem + "; " + f.Fix, f.Fix})
		bySeverity[f.Rule.Severity()]++
	}
	return a.print(map[string][]findingJSON{"findings": rows}, func(p *page) {
		for _, f := range findings {
			p.line("%s %s: %s %s", f.Rule.Severity(), f.Rule, f.Kind, f.Ref)
			p.line("  %s", f.Problem)
			p.line("  fix: %s", f.Fix)
			p.blank()
		}
		if len(findings) == 0 {
			p.line("no findings in %s", plural(examined, "object"))
			return
		}
		p.line("%s and %s in %s", plural(bySeverity[doctor.Error], "error"), plural(bySeverity[doctor.Warning], "warning"), plural(examined, "object"))
	})
}

func printRules(a *app) error {
	type ruleJSON struct {
		Rule     doctor.Rule     `json:"rule"`
		Severity doctor.Severity `json:"severity"`
		Summary  string          `json:"summary"`
	}
	rows := []ruleJSON{}
	for _, rule := range doctor.Rules() {
		rows = append(rows, ruleJSON{rule, rule.Severity(), rule.Summary()})
	}
	return a.print(map[string][]ruleJSON{"rules": rows}, func(p *page) {
		p.table("RULE", "SEVERITY", "FINDS")
		for _, row := range rows {
			p.row(row.Rule, row.Severity, row.Summary)
		}
	})
}
