package workload

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// ResourceName names a resource as a manifest does.
type ResourceName string

// The resources that every node has.
const (
	CPU              ResourceName = "cpu"
	Memory           ResourceName = "memory"
	EphemeralStorage ResourceName = "ephemeral-storage"
)

// IsHugePages reports whether the name is one such as "hugepages-2Mi".
func (n ResourceName) IsHugePages() bool { return strings.HasPrefix(string(n), "hugepages-") }

func (n ResourceName) inBytes() bool { return n == Memory || n == EphemeralStorage || n.IsHugePages() }

// Resources is an amount of each resource. Zero means "none" in a request and
// "no limit" in a limit. Methods never change their operands, and a result may
// share an operand's Extended map.
type Resources struct {
	CPU              Quantity
	Memory           Quantity
	EphemeralStorage Quantity
	// Extended holds huge pages, and devices such as "nvidia.com/gpu".
	Extended map[ResourceName]Quantity
}

// Get returns the amount of one resource.
func (r Resources) Get(name ResourceName) Quantity {
	switch name {
	case CPU:
		return r.CPU
	case Memory:
		return r.Memory
	case EphemeralStorage:
		return r.EphemeralStorage
	}
	return r.Extended[name]
}

// With returns r with one resource set to amount.
func (r Resources) With(name ResourceName, amount Quantity) Resources {
	switch name {
	case CPU:
		r.CPU = amount
	case Memory:
		r.Memory = amount
	case EphemeralStorage:
		r.EphemeralStorage = amount
	default:
		extended := make(map[ResourceName]Quantity, len(r.Extended)+1)
		maps.Copy(extended, r.Extended)
		extended[name] = amount
		r.Extended = extended
	}
	return r
}

// All yields each amount that is not zero: CPU, memory, ephemeral storage, and
// then the extended resources by name.
func (r Resources) All() iter.Seq2[ResourceName, Quantity] {
	return func(yield func(ResourceName, Quantity) bool) {
		names := []ResourceName{CPU, Memory, EphemeralStorage}
		if len(r.Extended) > 0 {
			names = append(names, slices.Sorted(maps.Keys(r.Extended))...)
		}
		for _, name := range names {
			if amount := r.Get(name); amount != 0 && !yield(name, amount) {
				return
			}
		}
	}
}

// Add returns the sum, resource by resource. It never wraps around.
func (r Resources) Add(other Resources) Resources {
	return Resources{
		CPU:              r.CPU.Add(other.CPU),
		Memory:           r.Memory.Add(other.Memory),
		EphemeralStorage: r.EphemeralStorage.Add(other.EphemeralStorage),
		Extended:         merge(r.Extended, other.Extended, Quantity.Add),
	}
}

// Max returns the larger amount of each resource.
func (r Resources) Max(other Resources) Resources {
	return Resources{
		CPU:              max(r.CPU, other.CPU),
		Memory:           max(r.Memory, other.Memory),
		EphemeralStorage: max(r.EphemeralStorage, other.EphemeralStorage),
		Extended:         merge(r.Extended, other.Extended, func(a, b Quantity) Quantity { return max(a, b) }),
	}
}

// Equal reports whether all amounts are the same. An absent amount equals zero.
func (r Resources) Equal(other Resources) bool {
	for name, amount := range r.Extended {
		if other.Extended[name] != amount {
			return false
		}
	}
	for name, amount := range other.Extended {
		if r.Extended[name] != amount {
			return false
		}
	}
	return r.CPU == other.CPU && r.Memory == other.Memory && r.EphemeralStorage == other.EphemeralStorage
}

// String spells r as the kubelet's flags do: "cpu=500m,memory=1Gi".
func (r Resources) String() string {
	var parts []string
	for name, amount := range r.All() {
		parts = append(parts, string(name)+"="+amount.Format(name))
	}
	return strings.Join(parts, ",")
}

// merge allocates only when both sides hold something.
func merge(a, b map[ResourceName]Quantity, combine func(a, b Quantity) Quantity) map[ResourceName]Quantity {
	if len(b) == 0 {
		return a
	}
	if len(a) == 0 {
		return b
	}
	merged := maps.Clone(a)
	for name, amount := range b {
		merged[name] = combine(merged[name], amount)
	}
	return merged
}
