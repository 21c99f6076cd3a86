package columns

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/yarntrail/yarntrail/internal/history"
)

func TestPackedVersionsKeepTheirOrderAndTheirValue(t *testing.T) {
	const most = 1<<countBits - 1
	rising := []history.Version{
		{}, {Events: most}, {Context: 1}, {Context: 1 << 24}, {Context: most, Events: most}, {Rules: 1}, {Rules: 1<<16 - 1, Context: most}, {Epoch: 1}, {Epoch: 1<<32 - 1},
	}
	for i, version := range rising {
		assert.Equal(t, version, unpack(Pack(version)))
		if i > 0 {
			assert.Positive(t, Pack(version).Cmp(Pack(rising[i-1])), "%+v", version)
		}
	}
}
