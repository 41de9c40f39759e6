package doctor_test

import "testing"

func TestDeathRules(t *testing.T) { run(t, deathScenarios()) }

func deathScenarios() []scenario {
	app := containers(ordinary)
	state := func(states string) string { return "containerStatuses: [{name: app, " + states + "}]" }
	dead := func(name, status string) scenario { return given(name, barePod("p", app, status)) }
	const oomKilled = "{terminated: {reason: OOMKilled, exitCode: 137}}"
	killed := "phase: Failed, " + state("state: "+oomKilled)
	return []scenario{
		dead("OOM-killed", killed).finds("pod-oom-killed: Pod default/p: container app was OOM-killed under a memory limit of 512Mi; a higher limit would help"),
		dead("OOM-killed, backing off", state("state: {waiting: {reason: CrashLoopBackOff}}, lastState: "+oomKilled)).finds("pod-oom-killed"),
		dead("OOM-killed, running again", state("state: {running: {}}, lastState: "+oomKilled)).finds("pod-oom-killed"),
		dead("OOM-killed, then done", state("state: {terminated: {reason: Completed, exitCode: 0}}, lastState: "+oomKilled)),
		dead("OOM-killed while starting", state("state: {terminated: {reason: StartError, exitCode: 128, message: container init was OOM-killed}}")).finds("a higher limit would help"),
		given("OOM-killed without a limit", barePod("p", containers(oneCore), killed)).finds("its node ran out of memory; a higher limit would not help"),
		given("OOM-killed at pod level", barePod("p", "resources: {limits: {memory: 1Gi}}, "+containers(oneCore), killed)).finds("a memory limit of 1Gi"),
		given("replicas", replica("c", app, killed), replica("a", app, killed), replica("b", app, killed)).
			finds("Pod default/web-5f6-a: container app was OOM-killed under a memory limit of 512Mi, like 2 more pods of Deployment web"),
		given("rule off at the workload", withMetadata("annotations: {setpoint/disable: pod-oom-killed}", deployment("replicas: 2", app)), replica("a", app, killed)),
		dead("another SIGKILL", "phase: Failed, "+state("state: {terminated: {reason: Error, exitCode: 137}}")),
		dead("done", "phase: Succeeded"),

		dead("evicted", "reason: Evicted, message: 'The node was low on resource: memory. ', "+killed).
			finds("pod-evicted: Pod default/p: the pod was evicted under node pressure (The node was low on resource: memory); a higher limit would not help"),
		dead("evicted for its disk", "phase: Failed, reason: Evicted, message: Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.").
			finds("a higher limit would help: raise limits.ephemeral-storage"),

		dead("rejected under pressure", "phase: Failed, reason: Evicted, message: 'Pod was rejected: The node had condition: [DiskPressure]. '").finds("pod-never-started"),
		dead("rejected for room", "phase: Failed, reason: OutOfmemory").finds("pod-never-started: Pod default/p: the pod never started (OutOfmemory); a higher limit would not help"),
		dead("no image", state("state: {waiting: {reason: ImagePullBackOff, message: not found}}")).finds("container app never started (ImagePullBackOff: not found)"),
		dead("no such program", state("state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: StartError, exitCode: 128}}")).finds("never started (StartError)"),
		dead("started at last", state("state: {running: {}}, lastState: {terminated: {reason: StartError, exitCode: 128}}")),
		dead("still starting", state("state: {waiting: {reason: ContainerCreating}}")),
		dead("unschedulable, no nodes given", "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]").finds("never started (Unschedulable)"),
	}
}
