package table

import "context"

// Cut divides a split of one large file into splits of about size bytes, if its
// format can. Any other split comes back as it is.
func (s Split) Cut(ctx context.Context, size int64) ([]Split, error) { return cutSplit(ctx, s, size) }
