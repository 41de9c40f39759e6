package pool

import "github.com/setpoint/setpoint/internal/law"

// The five laws that tell the policies apart.

// Legacy trims nothing while its buffer, Ready and starting pods together, is in band.
func lawLegacyNoTrimInBand(r provedRound) law.Verdict {
	if !r.valid() || !r.inBand(r.Ready+r.Starting) {
		return law.Unmet
	}
	return law.That(r.under(Legacy).decide().Trim == 0)
}

// Fixed trims nothing while its buffer, the Ready pods, is in band.
func mythFixedNoTrimInBand(r provedRound) law.Verdict { return r.under(Fixed).noTrimInBand() }

// Fixed trims no Ready pod while its buffer is in band.
func lawFixedNoReadyTrimInBand(r provedRound) law.Verdict {
	if !r.valid() || !r.inBand(r.Ready) {
		return law.Unmet
	}
	d := r.under(Fixed).decide()
	return law.That(d.Trim <= r.Starting && d.TrimStarting == d.Trim)
}

// Steady trims nothing while its buffer, the Ready pods, is in band.
func lawSteadyNoTrimInBand(r provedRound) law.Verdict { return r.under(Steady).noTrimInBand() }

func (r provedRound) noTrimInBand() law.Verdict {
	if !r.valid() || !r.inBand(r.Ready) {
		return law.Unmet
	}
	return law.That(r.decide().Trim == 0)
}

// Legacy trims nothing while a request waits.
func mythLegacyNoTrimWhileWaiting(r provedRound) law.Verdict {
	return r.under(Legacy).noTrimWhileWaiting()
}

// Fixed trims nothing while a request waits.
func mythFixedNoTrimWhileWaiting(r provedRound) law.Verdict {
	return r.under(Fixed).noTrimWhileWaiting()
}

// Steady trims nothing while a request waits.
func lawSteadyNoTrimWhileWaiting(r provedRound) law.Verdict {
	return r.under(Steady).noTrimWhileWaiting()
}

func (r provedRound) noTrimWhileWaiting() law.Verdict {
	if !r.valid() || r.Waiting == 0 {
		return law.Unmet
	}
	return law.That(r.decide().Trim == 0)
}

// Legacy trims no starting pod.
func mythLegacyNoStartingTrim(r provedRound) law.Verdict { return r.under(Legacy).noStartingTrim() }

// Fixed trims no starting pod.
func mythFixedNoStartingTrim(r provedRound) law.Verdict { return r.under(Fixed).noStartingTrim() }

// Steady trims no starting pod: there are always enough Ready pods for its trim.
func lawSteadyNoStartingTrim(r provedRound) law.Verdict { return r.under(Steady).noStartingTrim() }

func (r provedRound) noStartingTrim() law.Verdict {
	if !r.valid() {
		return law.Unmet
	}
	d := r.decide()
	return law.That(d.TrimStarting == 0 && d.Trim <= r.Ready)
}

// Legacy's deletes in a round, evictions apart, stay within the budget.
func mythLegacyDeletesWithinBudget(r provedRound) law.Verdict {
	return r.under(Legacy).deletesWithinBudget()
}

// Fixed's deletes in a round, evictions apart, stay within the budget.
func lawFixedDeletesWithinBudget(r provedRound) law.Verdict {
	return r.under(Fixed).deletesWithinBudget()
}

// Steady's deletes in a round, of every kind, stay within the budget.
func lawSteadyDeletesWithinBudget(r provedRound) law.Verdict {
	return r.under(Steady).deletesWithinBudget()
}

func (r provedRound) deletesWithinBudget() law.Verdict {
	if !r.valid() {
		return law.Unmet
	}
	d := r.decide()
	deletes := d.Deletes()
	if r.Policy != Steady {
		deletes -= d.Evict
	}
	return law.That(r.withinBudget(deletes, d.Desired))
}

// Legacy's creates never take live, terminating and unseen pods past poolMax.
func mythLegacyWithinPoolMax(r provedRound) law.Verdict { return r.under(Legacy).withinPoolMax() }

// Fixed's creates never take live, terminating and unseen pods past poolMax.
func lawFixedWithinPoolMax(r provedRound) law.Verdict { return r.under(Fixed).withinPoolMax() }

// Steady's creates never take live, terminating and unseen pods past poolMax.
func lawSteadyWithinPoolMax(r provedRound) law.Verdict { return r.under(Steady).withinPoolMax() }

func (r provedRound) withinPoolMax() law.Verdict {
	if !r.valid() || r.decide().Create == 0 {
		return law.Unmet
	}
	pods := r.Allocated + r.Ready + r.Starting + r.Recycling + r.Evicting + r.Terminating + r.UnseenCreates
	return law.That(r.decide().Create <= r.PoolMax-pods)
}
