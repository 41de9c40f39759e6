package kube

import "slices"

// chunkLength keeps a chunk of pods near 100 KB.
const chunkLength = 256

// keyedList is a list in which a later item replaces an earlier one of its key. It
// grows by chunks: one slice would be copied again and again, each time with the old
// and the new copy in memory together.
type keyedList[K comparable, T any] struct {
	// The list is joined, and then the chunks, of which all but the last are full.
	joined    []T
	chunks    [][]T
	length    int
	positions map[K]int32
}

// put returns the item's position. An item that is not named, such as a manifest with
// generateName, is new each time.
func (l *keyedList[K, T]) put(key K, item T, named bool) int {
	if position, found := l.positions[key]; found && named {
		*l.at(int(position)) = item
		return int(position)
	}
	if l.positions == nil {
		l.positions = map[K]int32{}
	}
	l.positions[key] = int32(l.length)
	if (l.length-len(l.joined))%chunkLength == 0 {
		// A small snapshot, as a controller may build for each round, stays small.
		l.chunks = append(l.chunks, make([]T, 0, min(l.length, chunkLength)))
	}
	last := &l.chunks[len(l.chunks)-1]
	*last = append(*last, item)
	l.length++
	return l.length - 1
}

func (l *keyedList[K, T]) at(position int) *T {
	if position < len(l.joined) {
		return &l.joined[position]
	}
	position -= len(l.joined)
	return &l.chunks[position/chunkLength][position%chunkLength]
}

func (l *keyedList[K, T]) all() []T {
	l.joined = slices.Grow(l.joined, l.length-len(l.joined))
	for _, chunk := range l.chunks {
		l.joined = append(l.joined, chunk...)
	}
	l.chunks = nil
	return slices.Clip(l.joined)
}
