package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/nodescale"
	"github.com/setpoint/setpoint/pool"
)

// FuzzFlagValues gives one text to each parser of a flag's value. What a parser
// accepts must be valid, and must read back the same from its plain spelling.
func FuzzFlagValues(f *testing.F) {
	for _, seed := range []string{"10:40", "10-40", " 7", "-1", "Steady", "priority, least-waste", "1.5Gi", "500m", "1e999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if b, err := parseBand(text); err == nil {
			again, err := parseBand(fmt.Sprintf("%d:%d", b.low, b.high))
			require.NoError(t, err)
			require.Equal(t, b, again)
		}
		if policy, err := pool.ParsePolicy(text); err == nil {
			require.Contains(t, []pool.Policy{pool.Legacy, pool.Fixed, pool.Steady}, policy)
		}
		if chain, err := parseExpanders(text); err == nil {
			require.Len(t, chain, 1+strings.Count(text, ","))
			again, err := nodescale.ParseExpander(string(chain[0]))
			require.NoError(t, err)
			require.Equal(t, chain[0], again)
		}
		if resources, err := parseResources("--node", map[string]string{"memory": text}); err == nil {
			require.GreaterOrEqual(t, resources.Memory.Milli(), int64(0))
			again, err := parseResources("--node", map[string]string{"memory": resources.Memory.Format("memory")})
			require.NoError(t, err)
			require.Equal(t, resources, again)
		}
	})
}
