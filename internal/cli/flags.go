package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/workload"
)

func (a *app) commonFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.VarP(&a.format, "output", "o", "table, or json for scripts")
	flags.StringVarP(&a.namespace, "namespace", "n", "", "report on this namespace only")
	flags.Var(&a.fixedNow, "now", "the time of the decision, such as 2026-12-01T09:00:00Z")
	completeWith(root, "output", string(formatTable), string(formatJSON))
	completeWith(root, "namespace")
	completeWith(root, "now")
}

// fileFlag gives cmd the flag -f, which [app.read] reads. What says what the
// files should hold, such as "Pods and Nodes".
func (a *app) fileFlag(cmd *cobra.Command, what string) {
	cmd.Flags().StringArrayVarP(&a.files, "filename", "f", nil, what+": a `file`, a folder or - for standard input; repeats")
	// These two come from kubectl by habit, and ask for what is done anyway.
	cmd.Flags().BoolP("all-namespaces", "A", true, "")
	cmd.Flags().BoolP("recursive", "R", true, "")
	cmd.Flags().Lookup("all-namespaces").Hidden = true
	cmd.Flags().Lookup("recursive").Hidden = true
}

// completeWith makes the shell offer these values for a flag, and no file names.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist, which has nothing to complete.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

type outputFormat string

const (
	formatTable outputFormat = "table"
	formatJSON  outputFormat = "json"
)

func (f *outputFormat) String() string { return string(*f) }
func (f *outputFormat) Type() string   { return "format" }

func (f *outputFormat) Set(text string) error {
	format := outputFormat(text)
	if format != formatTable && format != formatJSON {
		return errors.New("must be table or json")
	}
	*f = format
	return nil
}

type timeFlag struct{ time workload.Optional[time.Time] }

func (f *timeFlag) Type() string { return "time" }

func (f *timeFlag) String() string {
	if t, ok := f.time.Get(); ok {
		return t.Format(time.RFC3339)
	}
	return ""
}

func (f *timeFlag) Set(text string) error {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return errors.New("must be an RFC 3339 time, such as 2026-12-01T09:00:00Z")
	}
	f.time = workload.Some(t)
	return nil
}
