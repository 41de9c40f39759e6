package sim

import "time"

// epoch is the wall time at which every run begins.
var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// wallTime turns a time in a run into one for the decision functions.
func wallTime(elapsed time.Duration) time.Time { return epoch.Add(elapsed) }
