package doctor_test

import (
	"strings"
	"testing"
)

func TestContainerRules(t *testing.T)   { run(t, containerScenarios()) }
func TestRoomRules(t *testing.T)        { run(t, roomScenarios()) }
func TestNodeAndPoolRules(t *testing.T) { run(t, nodeAndPoolScenarios()) }

func containerScenarios() []scenario {
	web := func(podSpec string) string { return deployment("replicas: 2", podSpec) }
	smallGuaranteed := "{name: proxy, resources: {limits: {cpu: 100m, memory: 64Mi}}}"
	noCPULimit := "{name: proxy, resources: {requests: {cpu: 100m}, limits: {memory: 64Mi}}}"
	return []scenario{
		given("Burstable by choice", web(containers(ordinary))),
		given("Burstable by choice, beside a Guaranteed sidecar", web(containers(smallGuaranteed, ordinary))),
		given("Guaranteed", web(containers(guaranteed, smallGuaranteed))),
		given("sidecar", web(containers(noCPULimit, guaranteed))).
			finds("container-costs-guaranteed: Deployment default/web: the pod would be Guaranteed, but container proxy has no cpu limit; give container proxy equal requests and limits for cpu"),
		given("init container", web("initContainers: [{name: setup}], "+containers(guaranteed))).finds("give container setup equal requests and limits for cpu and memory"),
		given("two containers", web(containers(guaranteed, noCPULimit, "{name: logs}"))),
		given("pod level decides", web("resources: {limits: {cpu: 2}}, "+containers(guaranteed, noCPULimit))),
		given("injected", live(web(containers(guaranteed))), replica("a", containers(guaranteed, noCPULimit), ""), replica("b", containers(guaranteed, noCPULimit), "")).
			finds("container-costs-guaranteed: Deployment default/web"),

		given("request above limit", web(containers(guaranteed, "{name: b, resources: {requests: {memory: 128Mi}, limits: {cpu: 1, memory: 64Mi}}}"))).
			finds("request-above-limit: Deployment default/web: container b requests 128Mi of memory, above its limit of 64Mi"),
		given("in an init container", barePod("p", "initContainers: [{name: i, resources: {requests: {ephemeral-storage: 2Gi}, limits: {ephemeral-storage: 1Gi}}}], "+containers(ordinary), "")).
			finds("request-above-limit: Pod default/p: init container i requests 2Gi of ephemeral-storage"),
		given("at pod level", web("resources: {requests: {cpu: 2}, limits: {cpu: 1}}, "+containers("{name: app}"))).finds("the pod level requests 2 of cpu"),
		given("above a LimitRange's default", barePod("p", containers(oneCore), ""),
			"{apiVersion: v1, kind: LimitRange, metadata: {name: d}, spec: {limits: [{type: Container, max: {cpu: 500m}}]}}").finds("above its limit of 500m"),
	}
}

func roomScenarios() []scenario {
	app, onA := containers(oneCore), "nodeName: a, "+containers(oneCore)
	const careful = "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"
	unschedulable := "phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]"
	return []scenario{
		given("no nodes", deployment("replicas: 5000", app)),
		given("a node that states nothing", deployment("replicas: 2", app), "{apiVersion: v1, kind: Node, metadata: {name: a}}"),
		given("room for the surge", deployment("replicas: 2, "+careful, app), node("a", 3)),
		given("no room for the surge", deployment("replicas: 3, "+careful, app), node("a", 3)).
			finds("surge-stalls-rollout: Deployment default/web: for pods of cpu=1, the rollout stalls: 0 of 3 pods are replaced"),
		given("running pods are not counted twice", live(deployment("replicas: 2", app)), node("a", 3), replica("a", onA, ""), replica("b", onA, "")),
		given("surge waits for an old pod", deployment("replicas: 4", app), node("a", 4)).finds("surge-fits-nowhere: Deployment default/web"),
		given("part of the surge fits", deployment("replicas: 8", app), node("a", 9)),
		given("no surge", deployment("replicas: 3, strategy: {type: Recreate}", app), node("a", 3)),
		given("too many replicas", deployment("replicas: 4", app), node("a", 3)).finds("pod-fits-nowhere: Deployment default/web: for pods of cpu=1, 3 of 4 replicas fit"),
		given("Pending replicas", live(deployment("replicas: 3", app)), node("a", 1), replica("a", onA, ""), replica("b", app, unschedulable), replica("c", app, unschedulable)).
			finds("pod-fits-nowhere: Deployment default/web: no node takes a pod of cpu=1: 0/1 nodes are available: 1 Insufficient cpu"),
		given("bare pod", barePod("p", "nodeSelector: {gpu: 'true'}, containers: [{name: app}]", ""), node("a", 1)).
			finds("pod-fits-nowhere: Pod default/p: no node takes a pod without requests"),
		given("the dump lacks a node", live(deployment("replicas: 2", app)), node("b", 1), replica("a", onA, ""), replica("b", onA, "")),
		given("a job can queue", job("parallelism: 9", app), node("a", 1), barePod("p", onA, "")),
		given("a job too large", job("", strings.Replace(app, "cpu: 1", "cpu: 2", 1)), node("a", 1)).finds("pod-fits-nowhere: Job default/web"),
		given("maxReplicas fits", deployment("", app), scaledOn("cpu", utilization(60)), node("a", 2), node("b", 3)),
		given("maxReplicas does not", deployment("", app), scaledOn("cpu", utilization(60)), node("a", 2), node("b", 2)).
			finds("hpa-max-does-not-fit: HorizontalPodAutoscaler default/web: for pods of cpu=1, 4 of 5 replicas fit, then 0/2 nodes are available: 2 Insufficient cpu; lower maxReplicas to 4"),
		given("minReplicas does not", deployment("", app), scaledOn("cpu", utilization(60)), node("a", 1)).finds("1 of 2 replicas fit"),
	}
}

func nodeAndPoolScenarios() []scenario {
	offering := func(allocatable string) string {
		return "{apiVersion: v1, kind: Node, metadata: {name: a}, status: {capacity: {cpu: 4, memory: 1Gi}, allocatable: {" + allocatable + "}}}"
	}
	pool := func(spec string) string {
		return "{apiVersion: sandbox.opensandbox.io/v1alpha1, kind: Pool, metadata: {name: p}, spec: {capacitySpec: {bufferMin: 10, bufferMax: 40, " + spec + "}}}"
	}
	return []scenario{
		given("all of it", offering("cpu: 4, memory: 1Gi")).finds("node-reserves-nothing: Node a: pods may take 4 of its 4 CPUs and 1Gi of its 1Gi"),
		given("the eviction threshold only", offering("cpu: 4, memory: 924Mi")).finds("node-reserves-nothing"),
		given("some memory", offering("cpu: 4, memory: 923Mi")),
		given("some CPU", offering("cpu: 3900m, memory: 924Mi")),
		// A budget of 25% passes bufferMax at a desired size of 161 = 106 + 15 + 40.
		given("large pool", pool("poolMin: 20, poolMax: 400")).finds("pool-eats-itself: Pool default/p: from 106 allocated pods on, with 15 waiting"),
		given("small pool", pool("poolMin: 4, poolMax: 24")),
	}
}
