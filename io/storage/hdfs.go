package storage

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	pathpkg "path"
	"slices"
	"strings"
	"syscall"

	"github.com/colinmarc/hdfs/v2"
)

// hdfsStore is the Hadoop Distributed File System.
type hdfsStore struct{}

// hdfsCall runs op on path's name within its cluster. It retries op, and words its error.
func hdfsCall(ctx context.Context, path string, op func(c *hdfsClient, name string) error) error {
	l := parse(path)
	cluster, err := hdfsClusterAt(l.host)
	if err != nil {
		return err
	}
	return retry(ctx, hdfsTransient, func() error {
		return cluster.with(func(c *hdfsClient) error {
			err := op(c, l.path)
			if errors.Is(hdfsError(err), fs.ErrPermission) && c.isBelowFile(l.path) {
				return syscall.ENOTDIR
			}
			return err
		})
	})
}

// isBelowFile tells a path that leads through a file from one that is forbidden.
// The namenode gives the same answer for both.
func (c *hdfsClient) isBelowFile(name string) bool {
	for name != "/" {
		name = pathpkg.Dir(name)
		if info, err := c.Stat(name); err == nil {
			return !info.IsDir()
		}
	}
	return false
}

// hdfsError gives a Java exception's message without its stack.
func hdfsError(err error) error {
	remote, ok := errors.AsType[hdfsException](err)
	if !ok {
		return err
	}
	kind := err
	switch exceptionName(remote) {
	case "AccessControlException":
		kind = fs.ErrPermission
	case "ParentNotDirectoryException":
		return syscall.ENOTDIR
	case "DSQuotaExceededException", "NSQuotaExceededException":
		return syscall.EDQUOT
	}
	message, _, _ := strings.Cut(remote.Message(), "\n")
	return explain(kind, "the namenode answered: %s", message)
}

type hdfsException interface {
	error
	hdfs.Error
}

func exceptionName(e hdfsException) string {
	return e.Exception()[strings.LastIndex(e.Exception(), ".")+1:]
}

var errErasureCoded = errors.New("erasure coding is not supported (use a folder whose policy is replication)")

// hdfsTransient takes all trouble with the network and the datanodes as passing.
func hdfsTransient(err error) bool {
	if remote, ok := errors.AsType[hdfsException](err); ok {
		passing := []string{"RetriableException", "SafeModeException", "StandbyException", "NotReplicatedYetException"}
		return slices.Contains(passing, exceptionName(remote)) || strings.Contains(remote.Message(), "could only be written to")
	}
	final := []error{
		fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, fs.ErrClosed,
		syscall.ENOTDIR, syscall.EDQUOT, ErrFolder, errReplaced, errErasureCoded,
	}
	return !slices.ContainsFunc(final, func(kind error) bool { return errors.Is(err, kind) })
}

func statusOf(info fs.FileInfo) *hdfs.FileStatus { return info.Sys().(*hdfs.FileStatus) }

func hdfsEntry(path string, info fs.FileInfo) entry {
	stamp := int64(statusOf(info).GetFileId())
	return entry{File{Path: path, Size: info.Size(), ModTime: info.ModTime(), Stamp: stamp}, info.IsDir()}
}

func hdfsStat(ctx context.Context, path string) (info fs.FileInfo, err error) {
	err = hdfsCall(ctx, path, func(c *hdfsClient, name string) (err error) {
		info, err = c.Stat(name)
		return err
	})
	return info, err
}

func (hdfsStore) stat(ctx context.Context, path string) (entry, error) {
	info, err := hdfsStat(ctx, path)
	if err != nil {
		return entry{}, err
	}
	return hdfsEntry(path, info), nil
}

// children reads the whole folder first, since the call may be repeated.
func (hdfsStore) children(ctx context.Context, dir string, visit func(entry) error) error {
	var children []entry
	err := hdfsCall(ctx, dir, func(c *hdfsClient, name string) error {
		children = nil
		folder, err := c.Open(name)
		if err != nil || !folder.Stat().IsDir() {
			return err
		}
		infos, err := folder.Readdir(0)
		for _, info := range infos {
			children = append(children, hdfsEntry(Join(dir, info.Name()), info))
		}
		return err
	})
	for i := 0; err == nil && i < len(children); i++ {
		err = visit(children[i])
	}
	return err
}

func (s hdfsStore) walk(ctx context.Context, dir string, skip func(string) bool, visit func(File)) error {
	return walkChildren(ctx, s, dir, skip, visit, func(folder string) error { return s.walk(ctx, folder, skip, visit) })
}

func (hdfsStore) open(ctx context.Context, path string) (Reader, error) {
	info, err := hdfsStat(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, ErrFolder
	case statusOf(info).GetEcPolicy() != nil:
		return nil, errErasureCoded
	}
	l := parse(path)
	cluster, err := hdfsClusterAt(l.host)
	if err != nil {
		return nil, err
	}
	request := func(offset, _ int64) (body io.ReadCloser, err error) {
		err = cluster.with(func(c *hdfsClient) (err error) {
			body, err = c.openAt(l.path, statusOf(info).GetFileId(), offset)
			return err
		})
		if errors.Is(err, fs.ErrNotExist) {
			return nil, errReplaced
		}
		return body, err
	}
	return (&remoteFile{ctx: ctx, size: info.Size(), request: request, transient: hdfsTransient}).reader(), nil
}

// openAt reads from offset in the file whose inode is id. Each range has a
// FileReader of its own, because that is not safe for concurrent use.
func (c *hdfsClient) openAt(name string, id uint64, offset int64) (io.ReadCloser, error) {
	f, err := c.Open(name)
	if err != nil {
		return nil, err
	}
	// The first read looks the blocks up by name, so the id is checked after it.
	_, err = f.Read(nil)
	if now, statErr := c.Stat(name); statErr != nil {
		return nil, statErr
	} else if statusOf(now).GetFileId() != id {
		return nil, errReplaced
	}
	if err != nil {
		return nil, err
	}
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{bufio.NewReaderSize(f, 64<<10), f}, nil
}

// checksum asks the datanodes, which keep a CRC beside each block, so no data is sent.
func (hdfsStore) checksum(ctx context.Context, path string) (sum Checksum, err error) {
	err = hdfsCall(ctx, path, func(c *hdfsClient, name string) error {
		f, err := c.Open(name)
		if err != nil {
			return err
		}
		defer func() { _ = f.Close() }()
		digest, err := f.Checksum()
		if err == nil {
			sum = hdfsChecksum(digest)
		}
		return err
	})
	return sum, err
}

func (hdfsStore) remove(ctx context.Context, path string) error {
	err := hdfsCall(ctx, path, func(c *hdfsClient, name string) error { return c.Remove(name) })
	if errors.Is(err, syscall.ENOTEMPTY) {
		return nil
	}
	return err
}

func (hdfsStore) removeAll(ctx context.Context, dir string) error {
	return hdfsCall(ctx, dir, func(c *hdfsClient, name string) error { return c.RemoveAll(name) })
}
