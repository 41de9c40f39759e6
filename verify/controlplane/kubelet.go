//go:build linux

package controlplane

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// Annotations that tell the stand-in kubelet how long a pod takes, such as
// "7s". Without one, the step takes no time.
const (
	StartupAnnotation     = "kubelet.test/startup"
	TerminationAnnotation = "kubelet.test/termination"
)

// kubelet stands in for the kubelets of all nodes. It runs no containers: it
// marks a scheduled pod Running, later Ready, and confirms its deletion.
type kubelet struct {
	client kubernetes.Interface
	work   sync.WaitGroup
	// holding keeps pods from becoming Ready.
	holding atomic.Bool
}

func startKubelet(t *testing.T, client kubernetes.Interface) *kubelet {
	k, ctx := &kubelet{client: client}, t.Context()
	scheduled := fields.OneTermNotEqualSelector("spec.nodeName", "")
	pods := cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, scheduled)
	informer := cache.NewSharedInformer(pods, &corev1.Pod{}, 0)
	require.NoError(t, informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})) // restarts are part of the tests
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { k.notice(ctx, nil, pod.(*corev1.Pod)) },
		UpdateFunc: func(before, pod any) { k.notice(ctx, before.(*corev1.Pod), pod.(*corev1.Pod)) },
	})
	require.NoError(t, err)
	k.work.Go(func() { informer.RunWithContext(ctx) })
	t.Cleanup(k.work.Wait)
	return k
}

// WithoutStartups runs do while no pod becomes Ready.
func (p *Plane) WithoutStartups(do func()) {
	p.kubelet.holding.Store(true)
	defer p.kubelet.holding.Store(false)
	do()
}

func (k *kubelet) notice(ctx context.Context, before, pod *corev1.Pod) {
	isNew := before == nil || before.UID != pod.UID
	switch {
	case pod.DeletionTimestamp != nil && (isNew || before.DeletionTimestamp == nil):
		k.work.Go(func() { k.terminate(ctx, pod) })
	case isNew:
		k.work.Go(func() { k.start(ctx, pod) })
	}
}

func (k *kubelet) start(ctx context.Context, pod *corev1.Pod) {
	startup := delayOf(pod, StartupAnnotation)
	ready := time.Now().Add(startup)
	if startup > 0 {
		insist(ctx, 0, func() error { return k.report(ctx, pod, corev1.ConditionFalse) })
	}
	insist(ctx, time.Until(ready), func() error {
		if k.holding.Load() {
			return errors.New("start-ups are on hold")
		}
		return k.report(ctx, pod, corev1.ConditionTrue)
	})
}

func (k *kubelet) report(ctx context.Context, pod *corev1.Pod, ready corev1.ConditionStatus) error {
	patch := `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"` + string(ready) + `"}]}}`
	_, err := k.client.CoreV1().Pods(pod.Namespace).
		Patch(ctx, pod.Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
	return err
}

func (k *kubelet) terminate(ctx context.Context, pod *corev1.Pod) {
	options := metav1.NewDeleteOptions(0)
	options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
	insist(ctx, delayOf(pod, TerminationAnnotation), func() error {
		return k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options)
	})
}

func delayOf(pod *corev1.Pod, annotation string) time.Duration {
	text, found := pod.Annotations[annotation]
	if !found {
		return 0
	}
	delay, err := time.ParseDuration(text)
	if err != nil {
		panic("pod " + pod.Name + ": " + err.Error()) // a mistake in a test's own manifest
	}
	return delay
}

// insist waits, then repeats a request until it succeeds or its pod is gone.
func insist(ctx context.Context, delay time.Duration, request func() error) {
	for ; ; delay = 200 * time.Millisecond {
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		if err := request(); err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return
		}
	}
}
