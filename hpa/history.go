package hpa

import (
	"math"
	"slices"
	"time"
)

const (
	// inlineRecords holds the longest window, or the longest period of both
	// directions, at Kubernetes' pace of one sync every 15 seconds.
	inlineRecords = 256
	// maxRecords holds them at one sync a second.
	maxRecords = 4096
)

// record is a past proposal, or a past change of the count with its sign.
type record struct {
	// age is counted at the last sync.
	age      time.Duration
	replicas int32
	// outdated marks a change whose slot is free. It counts until it is overwritten.
	outdated bool
}

// history is a list of records that is copied by assignment, which is how Step
// leaves its argument alone without allocating. A list that outgrows the array
// moves to a slice, and addAge gives each sync its own copy of that.
type history struct {
	inline [inlineRecords]record
	length int
	spill  []record
}

func (h *history) all() []record {
	if h.spill != nil {
		return h.spill
	}
	return h.inline[:h.length]
}

func (h *history) crowded() bool { return len(h.all()) >= inlineRecords }

// addAge makes every record older. It must come before any other change.
func (h *history) addAge(elapsed time.Duration) {
	h.spill = slices.Clone(h.spill)
	records := h.all()
	for i := range records {
		records[i].age += min(elapsed, math.MaxInt64-records[i].age)
	}
}

// lastWhere returns the index of the last record that matches, or -1.
func (h *history) lastWhere(matches func(record) bool) int {
	for i, r := range slices.Backward(h.all()) {
		if matches(r) {
			return i
		}
	}
	return -1
}

// put overwrites a slot, or for slot -1 adds one. A full list loses its oldest record.
func (h *history) put(slot int, r record) {
	records := h.all()
	switch {
	case slot >= 0:
		records[slot] = r
	case len(records) == maxRecords:
		records[oldest(records)] = r
	case h.spill != nil:
		h.spill = append(h.spill, r)
	case h.length < inlineRecords:
		h.inline[h.length] = r
		h.length++
	default:
		spill := make([]record, inlineRecords+1)
		spill[copy(spill, records)] = r
		*h = history{spill: spill}
	}
}

func oldest(records []record) int {
	index := 0
	for i, r := range records {
		if r.age > records[index].age {
			index = i
		}
	}
	return index
}
