package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/setpoint/setpoint/hpa"
)

func describeHPAs(p *page, explained []hpaExplanation) {
	if len(explained) == 0 {
		p.line("No HorizontalPodAutoscaler in the input.")
		return
	}
	p.table("NAMESPACE", "NAME", "CURRENT", "RECOMMENDED", "NEXT SYNC", "REASON")
	for _, e := range explained {
		p.row(e.Namespace, e.Name, e.Current, e.Recommended, e.NextSync, e.Reason)
	}
	for i := range explained {
		p.blank()
		explained[i].describe(p)
	}
}

func (e *hpaExplanation) describe(p *page) {
	p.line("%s scales %s: %s", e.Ref, e.Target, e.Message)
	if len(e.Metrics) > 0 {
		p.table("  METRIC", "VALUE", "TARGET", "TOLERATED", "PODS", "RATIO", "ASKS FOR", "DOWN AT", "UP AT")
	}
	for _, m := range e.Metrics {
		target, ratio := m.Target.String(), "-"
		if isTotalPerPod(m.metric) {
			target += " per pod"
		}
		if value, ok := m.Ratio.Get(); ok {
			ratio = fmt.Sprintf("%.2f", value)
		}
		p.row("  "+m.Name, optionalCell(m.Value), target, fmt.Sprintf("%s to %s", m.Tolerated[0], m.Tolerated[1]),
			podsCell(m.Pods), ratio, optionalCell(m.Proposed), optionalCell(m.ScaleDownAt), optionalCell(m.ScaleUpAt))
	}
	if e.Proposed.IsSet() {
		p.line("  stages: proposed %s, after the windows %s, rate limit %s, bounds %d to %d, result %d",
			optionalCell(e.Proposed), optionalCell(e.Stabilized), optionalCell(e.RateLimit), e.MinReplicas, e.MaxReplicas, e.NextSync)
	}
	if e.NextSync != e.Recommended {
		p.line("  hold: %s", e.hold())
	}
	for _, m := range e.Metrics {
		if m.Error != "" && !strings.Contains(e.Message, m.Name+" failed") {
			p.line("  %s failed: %s", m.Name, m.Error)
		}
	}
	for _, note := range e.Notes {
		p.line("  note: %s", note)
	}
}

func (e *hpaExplanation) hold() string {
	seconds, ends := e.HoldSeconds.Get()
	wait := time.Duration(seconds * float64(time.Second))
	switch {
	case !ends:
		return fmt.Sprintf("the policies never allow the move to %d", e.Recommended)
	case wait == 0:
		return fmt.Sprintf("the following sync moves on toward %d", e.Recommended)
	}
	return fmt.Sprintf("it moves on toward %d in %s, or sooner if the metrics have long been so; a dump holds no history", e.Recommended, wait)
}

func podsCell(pods hpa.PodCounts) string {
	if pods == (hpa.PodCounts{}) {
		return "-"
	}
	parts := []string{fmt.Sprint(pods.Measured)}
	for _, group := range []struct {
		count int32
		name  string
	}{{pods.Missing, "missing"}, {pods.Unready, "unready"}, {pods.Ending, "ending"}, {pods.Unlisted, "gone"}} {
		if group.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", group.count, group.name))
		}
	}
	return strings.Join(parts, " + ")
}
