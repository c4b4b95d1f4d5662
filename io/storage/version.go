package storage

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math/bits"

	"golang.org/x/sync/errgroup"
)

// Is reports whether f and g are one file, under one name or two.
func (f File) Is(g File) bool {
	// Some FUSE mounts give many files one inode, so the versions must agree too.
	return f.Path == g.Path || f.ID != 0 && f.ID == g.ID && f.SameVersion(g)
}

// SameVersion reports whether two looks at one path found it untouched.
func (f File) SameVersion(g File) bool {
	return f.Size == g.Size && f.ModTime.Equal(g.ModTime) && f.Stamp == g.Stamp
}

// ErrChanged matches the error of [CheckUnchanged].
var ErrChanged = errors.New("changed while it was being read")

// CheckUnchanged fails if a file is no longer the version that was listed, so that
// those who read it may have seen different ones. A file that is gone passes: it
// was read to its end, or reading it failed.
func CheckUnchanged(ctx context.Context, files iter.Seq[File]) error {
	const atOnce = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for f := range files {
		group.Go(func() error {
			now, err := Stat(ctx, f.Path)
			if now.ID == f.ID && now.Access != f.Access { // chmod and ln move the stamp
				now.Stamp = f.Stamp
			}
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return nil
			case err == nil && !now.SameVersion(f):
				return fmt.Errorf("%s %w; run the same command again once it is complete", f.Path, ErrChanged)
			}
			return err
		})
	}
	return group.Wait()
}

// A Checksum stands for a file's content, whatever its name and times. 0 is unknown.
// Local disks and Cloud Storage give a CRC-32C, and HDFS and S3 each a sum of its own.
type Checksum uint64

// The highest bit that is set says what kind of sum it is.
const crcMark, s3Mark, hdfsMark Checksum = 1 << 32, 1 << 62, 1 << 63

func s3Checksum(etag uint64) Checksum { return s3Mark | Checksum(etag)&(s3Mark-1) }

func crcChecksum(crc uint32) Checksum { return crcMark | Checksum(crc) }

func hdfsChecksum(digest []byte) Checksum {
	return hdfsMark | Checksum(binary.BigEndian.Uint64(digest))
}

// ComparesWith reports whether equal content would make the two checksums equal.
func (c Checksum) ComparesWith(d Checksum) bool {
	return bits.Len64(uint64(c|crcMark)) == bits.Len64(uint64(d|crcMark))
}

// ChecksumOf reads a local file. A remote store has the answer at hand.
func ChecksumOf(ctx context.Context, path string) (sum Checksum, err error) {
	s, err := storeOf(path)
	if err == nil {
		sum, err = s.checksum(ctx, path)
	}
	return sum, failed("read", path, err)
}
