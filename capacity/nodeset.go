package capacity

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"
)

// A slot is a node's place in a [Layout]. Sets of slots are bitmaps, so that
// one operation rules out 64 nodes.
type slot int32

const noSlot slot = -1

func (s slot) word() int   { return int(s / 64) }
func (s slot) bit() uint64 { return 1 << (s % 64) }

// nodeSet has a bit for every slot. Missing words are empty.
type nodeSet []uint64

func (s nodeSet) word(index int) uint64 {
	if index < len(s) {
		return s[index]
	}
	return 0
}

func (s nodeSet) has(node slot) bool { return s.word(node.word())&node.bit() != 0 }

func (s *nodeSet) put(node slot, member bool) {
	for node.word() >= len(*s) {
		*s = append(*s, 0)
	}
	if member {
		(*s)[node.word()] |= node.bit()
	} else {
		(*s)[node.word()] &^= node.bit()
	}
}

// after returns the first member past node, or noSlot. Start from noSlot.
func (s nodeSet) after(node slot) slot {
	from := node + 1
	wanted := ^(from.bit() - 1)
	for index := from.word(); index < len(s); index++ {
		if found := s[index] & wanted; found != 0 {
			return slot(index*64 + bits.TrailingZeros64(found))
		}
		wanted = ^uint64(0)
	}
	return noSlot
}

func (s nodeSet) keep(other nodeSet) {
	for index := range s {
		s[index] &= other.word(index)
	}
}

func (s nodeSet) keepSparse(other sparseSet) {
	next := 0
	for _, w := range other.words {
		clear(s[next:w.index])
		s[w.index] &= w.bits
		next = w.index + 1
	}
	clear(s[next:])
}

func (s nodeSet) addSparse(other sparseSet) {
	for _, w := range other.words {
		s[w.index] |= w.bits
	}
}

func (s nodeSet) dropSparse(other sparseSet) {
	for _, w := range other.words {
		s[w.index] &^= w.bits
	}
}

// sparseSet stores only the words that have members. There are several for
// each workload, so their size must not grow with the cluster.
type sparseSet struct {
	words []sparseWord // by index
	size  int
}

type sparseWord struct {
	index int
	bits  uint64
}

func (s *sparseSet) find(node slot) (int, bool) {
	return slices.BinarySearchFunc(s.words, node.word(), func(w sparseWord, index int) int {
		return cmp.Compare(w.index, index)
	})
}

func (s *sparseSet) has(node slot) bool {
	at, found := s.find(node)
	return found && s.words[at].bits&node.bit() != 0
}

// add takes a node that is not a member.
func (s *sparseSet) add(node slot) {
	at, found := s.find(node)
	if !found {
		s.words = slices.Insert(s.words, at, sparseWord{index: node.word()})
	}
	s.words[at].bits |= node.bit()
	s.size++
}

// remove takes a node that is a member.
func (s *sparseSet) remove(node slot) {
	at, _ := s.find(node)
	s.words[at].bits &^= node.bit()
	if s.words[at].bits == 0 {
		s.words = slices.Delete(s.words, at, at+1)
	}
	s.size--
}

// counter keeps a count for each slot, as layers: layer n is the set of slots
// whose count is above n. That is the form in which a search needs it.
type counter struct {
	layers []sparseSet
}

func (c *counter) of(node slot) int {
	return sort.Search(len(c.layers), func(n int) bool { return !c.layers[n].has(node) })
}

func (c *counter) above(n int64) sparseSet {
	if n < int64(len(c.layers)) {
		return c.layers[n]
	}
	return sparseSet{}
}

// lowest returns the lowest count among so many slots, the counted ones included.
func (c *counter) lowest(slots int) int {
	return sort.Search(len(c.layers), func(n int) bool { return c.layers[n].size < slots })
}

// A change is a pod or node that comes or goes.
type change int

const (
	arrival   change = 1
	departure change = -1
)

func (c *counter) record(node slot, what change) {
	count := c.of(node)
	if what == departure {
		c.layers[count-1].remove(node)
		return
	}
	if count == len(c.layers) {
		c.layers = append(c.layers, sparseSet{})
	}
	c.layers[count].add(node)
}
