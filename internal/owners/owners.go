// Package owners finds the controller that an owner reference points at.
package owners

import "github.com/setpoint/setpoint/workload"

// The kinds of controller that Kubernetes itself has.
const (
	Deployment            = "Deployment"
	ReplicaSet            = "ReplicaSet"
	StatefulSet           = "StatefulSet"
	ReplicationController = "ReplicationController"
	DaemonSet             = "DaemonSet"
	Job                   = "Job"
	CronJob               = "CronJob"
	// Node owns mirror pods.
	Node = "Node"
)

// Key names a controller. Kubernetes' own API groups are all spelled "", so that
// an old "extensions" reference, or one written without a group, still resolves.
type Key struct {
	workload.Ref
	Kind, Group string
}

// KeyOf returns the key of the controller that owner points at.
func KeyOf(namespace string, owner workload.Owner) Key {
	key := Key{Ref: workload.Ref{Namespace: namespace, Name: owner.Name}, Kind: owner.Kind, Group: owner.Group}
	switch key.Group {
	case "apps", "batch", "extensions":
		key.Group = ""
	}
	return key
}

// Is reports whether the key is of the given kind of Kubernetes' own, and not of
// a custom resource that has the same name.
func (k Key) Is(kind string) bool { return k.Kind == kind && k.Group == "" }

// Reference returns the owner reference that points at a controller.
func Reference(c *workload.Controller) workload.Owner {
	return workload.Owner{Kind: c.Kind, Group: c.Group, Name: c.Name, UID: c.UID}
}

// Index holds a cluster's controllers.
type Index struct {
	byKey    map[Key]*workload.Controller
	complete bool
}

// NewIndex indexes the controllers of a cluster.
func NewIndex(cluster *workload.Cluster) Index {
	index := Index{make(map[Key]*workload.Controller, len(cluster.Controllers)), cluster.AllControllers}
	for i := range cluster.Controllers {
		c := &cluster.Controllers[i]
		index.byKey[KeyOf(c.Namespace, Reference(c))] = c
	}
	return index
}

// Find returns the controller, or nil. In that case gone tells a controller that
// no longer exists from one that the snapshot may have left out.
func (x Index) Find(namespace string, owner workload.Owner) (c *workload.Controller, gone bool) {
	c = x.byKey[KeyOf(namespace, owner)]
	switch {
	case c == nil:
		return nil, x.complete
	case c.UID != "" && owner.UID != "" && c.UID != owner.UID:
		return nil, true // deleted, and made again under the same name
	}
	return c, false
}
