package workload

// Constraints are the hard rules on where a pod may run.
type Constraints struct {
	Tolerations []Toleration
}

// Taint keeps pods off a node unless they tolerate it.
type Taint struct {
	Key, Value string
	Effect     TaintEffect
}

// TaintEffect says what a [Taint] does to pods.
type TaintEffect string

// Toleration lets a pod onto a node in spite of a [Taint].
type Toleration struct {
	Key, Value string
	AnyValue   bool
	Effect     TaintEffect
}
