package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/internal/testcluster"
)

// BenchmarkLargeDump runs each command on the JSON of 5,000 nodes and 150,000
// pods, without indentation. It reports the time over that of decoding alone, and
// on Linux the peak memory over the file's size.
func BenchmarkLargeDump(b *testing.B) {
	path := filepath.Join(b.TempDir(), "cluster.json")
	file, err := os.Create(path)
	require.NoError(b, err)
	require.NoError(b, testcluster.WriteJSON(file, 5000))
	info, err := file.Stat()
	require.NoError(b, err)
	require.NoError(b, file.Close())

	decoding, _ := measure(b, "decode-only", path)
	b.Logf("%d MB, decoded in %s", info.Size()/1e6, decoding.Round(time.Millisecond))
	for _, command := range []string{
		"qos", "nodes", "evict node-00001", "hpa explain", "pdb", "fit", "drain node-00001",
		"scale-up --group-label " + testcluster.PoolLabel, "scale-down", "doctor",
	} {
		b.Run(strings.Fields(command)[0], func(b *testing.B) {
			for b.Loop() {
				elapsed, peak := measure(b, "setpoint", append(strings.Fields(command), "-f", path, "-o", "json")...)
				b.ReportMetric(float64(elapsed)/float64(decoding), "time/decoding")
				b.ReportMetric(float64(peak)/float64(info.Size()), "memory/file")
			}
		})
	}
}

// measure returns a program's processor time, which on a busy machine is steadier
// than the clock, and its peak memory.
func measure(b *testing.B, program string, args ...string) (elapsed time.Duration, peakBytes int64) {
	var messages bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &messages
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		b.Fatalf("%v: %s", err, &messages)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakMemory(cmd.ProcessState)
}

// decodeOnly is the program that the commands are compared with.
func decodeOnly() {
	data, err := os.ReadFile(os.Args[1])
	if err == nil {
		err = json.Unmarshal(data, new(corev1.PodList))
	}
	if err != nil {
		log.Fatal(err)
	}
}
