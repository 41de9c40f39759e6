package capacity_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func drawNode(t *rapid.T, index int) workload.Node {
	node := nodeOf(fmt.Sprintf("n%03d", index), oneOf(t, "zone", "a", "b", "c"), oneOf(t, "cpu", 2*core, core, 0, 1999*milli))
	node.MaxPods = workload.Some(oneOf[int32](t, "maxPods", 4, 2, 0))
	switch oneOf(t, "oddity", "", "", "", "", "cordon", "taint", "no zone") {
	case "cordon":
		node.Cordoned = true
	case "taint":
		node.Taints = []workload.Taint{{Key: "spot", Effect: workload.NoSchedule}}
	case "no zone":
		delete(node.Labels, zoneKey)
	}
	return node
}

// drawNodes now and then fills more than one word of a node set.
func drawNodes(t *rapid.T) []workload.Node {
	nodes := make([]workload.Node, oneOf(t, "nodes", 3, 5, 2, 4, 1, 0, 63, 64, 130))
	for i := range nodes {
		nodes[i] = drawNode(t, i)
	}
	return nodes
}

func drawPod(t *rapid.T) *workload.Pod {
	var c workload.Constraints
	app := oneOf(t, "app", "web", "db")
	for range oneOf(t, "rules", 1, 2, 0, 3) {
		other, key := oneOf(t, "about", app, app, "web", "db"), oneOf(t, "key", hostKey, zoneKey)
		switch oneOf(t, "rule", "spread", "apart", "near", "port", "zone", "tolerate") {
		case "spread":
			c.Spread = append(c.Spread, workload.SpreadConstraint{
				MaxSkew: oneOf[int32](t, "skew", 1, 2, math.MaxInt32), TopologyKey: key, Selector: appIs(other),
				MinDomains: oneOf[int32](t, "minDomains", 0, 3), HonorTaints: rapid.Bool().Draw(t, "honor"),
			})
		case "apart":
			c.AntiAffinity = append(c.AntiAffinity, workload.PodAffinityTerm{Selector: appIs(other), TopologyKey: key})
		case "near":
			c.Affinity = append(c.Affinity, workload.PodAffinityTerm{Selector: appIs(other), TopologyKey: key, NamespaceSelector: &workload.Selector{}})
		case "port":
			c.HostPorts = []workload.HostPort{{Port: 80, IP: oneOf(t, "ip", "", "192.0.2.1", "192.0.2.2")}}
		case "zone":
			c.NodeSelector = labelMap{zoneKey: "a"}
		case "tolerate":
			c.Tolerations = []workload.Toleration{{AnyValue: true}}
		}
	}
	return newcomer(app, oneOf(t, "cpu", 500*milli, 0, core, 1001*milli), &c)
}

func drawCluster(t *rapid.T) *workload.Cluster {
	cluster := &workload.Cluster{Nodes: drawNodes(t)}
	for range rapid.IntRange(0, min(8, 2*len(cluster.Nodes))).Draw(t, "pods") {
		pod := *drawPod(t)
		pod.Node = oneOf(t, "node", cluster.Nodes...).Name
		cluster.Pods = append(cluster.Pods, pod)
	}
	return cluster
}

// plainLayout is what a Layout should hold, with no indexes.
type plainLayout struct {
	nodes  []workload.Node
	pods   []plainStay
	closed map[string]bool
}

type plainStay struct {
	pod  *workload.Pod
	node string
}

type layoutMachine struct {
	plainLayout
	layout *capacity.Layout
	kinds  []*workload.Pod
	made   int
}

func (m *layoutMachine) move(t *rapid.T) {
	kind := oneOf(t, "move", "place", "add", "remove", "add node", "remove node", "close", "try")
	if len(m.nodes) == 0 || kind == "add node" {
		node := drawNode(t, m.made)
		m.made, m.nodes = m.made+1, append(m.nodes, node)
		require.NoError(t, m.layout.AddNode(&node))
		return
	}
	pod, node := oneOf(t, "pod", m.kinds...), oneOf(t, "node", m.nodes...).Name
	switch kind {
	case "place":
		if node = answered(m.layout.FindNode(pod)); node == "" {
			return
		}
		fallthrough
	case "add":
		m.pods = append(m.pods, plainStay{pod, node})
		require.NoError(t, m.layout.AddPod(pod, node))
	case "remove":
		if len(m.pods) > 0 {
			require.NoError(t, m.layout.RemovePod(m.pods[0].pod, m.pods[0].node))
			m.pods = m.pods[1:]
		}
	case "remove node":
		m.nodes = slices.DeleteFunc(m.nodes, func(n workload.Node) bool { return n.Name == node })
		m.pods = slices.DeleteFunc(m.pods, func(s plainStay) bool { return s.node == node })
		require.NoError(t, m.layout.RemoveNode(node))
	case "close":
		m.closed[node] = !m.closed[node]
		require.NoError(t, m.layout.SetClosed(node, m.closed[node]))
	case "try":
		m.try(t)
	}
}

func (m *layoutMachine) try(t *rapid.T) {
	before := plainLayout{slices.Clone(m.nodes), slices.Clone(m.pods), maps.Clone(m.closed)}
	m.layout.Try(func() bool {
		for range oneOf(t, "moves", 2, 1, 4) {
			m.move(t)
		}
		m.compare(t)
		keep := oneOf(t, "keep", false, false, true)
		if !keep {
			m.plainLayout = before
		}
		return keep
	})
}

func (m *layoutMachine) compare(t *rapid.T) {
	var pods []workload.Pod
	for _, stay := range m.pods {
		pods = append(pods, *stay.pod)
		pods[len(pods)-1].Node = stay.node
	}
	pod := oneOf(t, "question", m.kinds...)
	want := answered(layoutOf(t, m.nodes, pods...).Explain(pod))
	require.Equal(t, want, answered(m.layout.Explain(pod)))

	open := slices.DeleteFunc(want.Available, func(node string) bool { return m.closed[node] })
	require.Equal(t, append(open, "")[0], answered(m.layout.FindNode(pod)))
}

func propLayoutFollowsEveryMove(t *rapid.T) {
	nodes := drawNodes(t)
	m := &layoutMachine{
		plainLayout: plainLayout{nodes: slices.Clone(nodes), closed: map[string]bool{}},
		layout:      layoutOf(t, nodes), made: len(nodes),
		kinds: rapid.SliceOfN(rapid.Custom(drawPod), 2, 4).Draw(t, "kinds"),
	}
	t.Repeat(map[string]func(*rapid.T){"move": m.move, "": m.compare})
}

// TestLawLayoutFollowsEveryMove: after any moves and trials, a Layout answers like one built afresh, and FindNode gives the first open node that passes every rule.
func TestLawLayoutFollowsEveryMove(t *testing.T) { rapid.Check(t, propLayoutFollowsEveryMove) }

func FuzzLayoutFollowsEveryMove(f *testing.F) { f.Fuzz(rapid.MakeFuzz(propLayoutFollowsEveryMove)) }

// TestLawPlacementKeepsTheRules: pods placed by FindNode never overfill a node, sit on a node that they do not select or tolerate, or break one another's anti-affinity.
func TestLawPlacementKeepsTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := drawNodes(t)
		layout, hosts := layoutOf(t, nodes), map[*workload.Pod]*workload.Node{}
		for _, pod := range rapid.SliceOfN(rapid.Custom(drawPod), 5, 30).Draw(t, "pods") {
			if name := answered(layout.FindNode(pod)); name != "" {
				require.NoError(t, layout.AddPod(pod, name))
				hosts[pod] = &nodes[slices.IndexFunc(nodes, func(n workload.Node) bool { return n.Name == name })]
			}
		}
		for pod, node := range hosts {
			require.True(t, pod.Constraints.Selects(node) && pod.Constraints.Tolerates(node.Taints...))
			cpu, pods := workload.Quantity(0), int32(0)
			for other, host := range hosts {
				if host == node {
					cpu, pods = cpu+other.Requests().CPU, pods+1
				}
				for _, term := range pod.Constraints.AntiAffinity {
					domain := node.Labels[term.TopologyKey]
					near := other != pod && domain != "" && domain == host.Labels[term.TopologyKey]
					require.False(t, near && term.Selector.Matches(other.Labels))
				}
			}
			require.LessOrEqual(t, cpu, node.Allocatable.CPU)
			require.LessOrEqual(t, pods, node.MaxPods.Or(0))
		}
	})
}

// TestLawPlacementIgnoresInputOrder: the order of a cluster's nodes and pods changes neither the answer for a pod nor the number of copies that fit.
func TestLawPlacementIgnoresInputOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cluster, pod := drawCluster(t), drawPod(t)
		layout := layoutOf(t, cluster.Nodes, cluster.Pods...)
		shuffled := layoutOf(t, rapid.Permutation(cluster.Nodes).Draw(t, "nodes"), rapid.Permutation(cluster.Pods).Draw(t, "pods")...)
		require.Equal(t, answered(layout.Copies(pod, 50)), answered(shuffled.Copies(pod, 50)))
		require.Equal(t, answered(layout.Explain(pod)), answered(shuffled.Explain(pod)))
	})
}

// TestLawPackingAgreesWithPlacement: for a pod that only resources limit, as many copies can be placed as Pack counts, and what they take plus what is stranded is what was free.
func TestLawPackingAgreesWithPlacement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cluster := drawCluster(t)
		layout := layoutOf(t, cluster.Nodes, cluster.Pods...)
		pod := newcomer("other", workload.Quantity(rapid.IntRange(0, 2001).Draw(t, "cpu")),
			&workload.Constraints{Tolerations: []workload.Toleration{{AnyValue: true}}})
		var total int32
		for _, node := range cluster.Nodes {
			room := answered(layout.Room(node.Name))
			packing := answered(room.Pack(pod.Requests()))
			require.Equal(t, room.Free().CPU, pod.Requests().CPU.Times(int64(packing.Copies))+packing.Stranded.CPU)
			require.GreaterOrEqual(t, packing.Stranded.CPU, workload.Quantity(0))
			total += packing.Copies
		}
		require.Equal(t, total, answered(layout.Copies(pod, math.MaxInt32)).Fit)
	})
}

// TestLawSurgePeakIsBounded: a rollout peaks between its replicas and twice that, and can always start or end a pod.
func TestLawSurgePeakIsBounded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.Custom(func(t *rapid.T) workload.CountOrPercent {
			return workload.CountOrPercent{Value: rapid.Int32Min(0).Draw(t, "value"), IsPercent: rapid.Bool().Draw(t, "percent")}
		})
		rollout := workload.Rollout{MaxSurge: limit.Draw(t, "surge"), MaxUnavailable: limit.Draw(t, "unavailable")}
		replicas := rapid.Int32Range(1, math.MaxInt32/2).Draw(t, "replicas")
		peak := answered(capacity.SurgePeak(newcomer("web", core, nil), replicas, rollout))
		require.True(t, replicas <= peak.Pods && peak.Pods <= 2*replicas)
		require.Positive(t, peak.Surge+peak.Unavailable)
		require.Equal(t, core.Times(int64(peak.Pods)), peak.Requests.CPU)
	})
}
