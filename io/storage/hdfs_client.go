package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/gradbeam/gradbeam/internal/base/hadoop"
)

const (
	hdfsDialTimeout    = 10 * time.Second
	hdfsSilenceTimeout = 30 * time.Second
)

// A client reads its ticket or token, and the key for encrypted transfers, only once, and all of them expire.
// So it is replaced when it has reached the first age, or the second and fails.
const (
	hdfsClientLife        = time.Hour
	failingHDFSClientLife = 15 * time.Second
)

// An hdfsClient is a connection to a cluster.
type hdfsClient struct {
	*hdfs.Client
	umask fs.FileMode

	mu       sync.Mutex
	defaults hdfs.ServerDefaults // set by prepare
}

// An hdfsCluster holds the process's client of one cluster.
type hdfsCluster struct {
	connect func() (*hdfsClient, error)

	mu      sync.Mutex
	current *hdfsClient
	since   time.Time
}

// hdfsKey is what decides where a client connects, and as whom.
type hdfsKey struct{ host, confDir, user string }

var hdfsClusters clientPool[hdfsKey, *hdfsCluster]

// hdfsClusterAt does not retry a first connection, so a wrong address fails at once.
func hdfsClusterAt(host string) (*hdfsCluster, error) {
	key := hdfsKey{host, os.Getenv(hadoop.ConfVariable), os.Getenv(hadoop.UserVariable)}
	return hdfsClusters.get(key, func() (*hdfsCluster, error) {
		connect := func() (*hdfsClient, error) { return connectHDFS(host) }
		first, err := connect()
		return &hdfsCluster{connect: connect, current: first, since: time.Now()}, err
	})
}

// with runs op on the current client. An old client stays for as long as no new one can be had.
func (h *hdfsCluster) with(op func(*hdfsClient) error) error {
	c := h.client(hdfsClientLife)
	err := c.prepare()
	if err == nil {
		err = op(c)
	}
	runtime.KeepAlive(c)
	if err = hdfsError(err); err != nil && hdfsTransient(err) {
		h.client(failingHDFSClientLife)
	}
	return err
}

func (h *hdfsCluster) client(life time.Duration) *hdfsClient {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.since) > life {
		if fresh, err := h.connect(); err == nil {
			h.current = fresh
		}
		h.since = time.Now()
	}
	return h.current
}

func connectHDFS(host string) (*hdfsClient, error) {
	conf, err := hadoop.Load()
	if err != nil {
		return nil, explain(nil, "cannot read Hadoop's configuration: %v", err)
	}
	options, err := hdfsOptions(conf, host)
	if err != nil {
		return nil, err
	}
	logOut := func() {
		if login := options.KerberosClient; login != nil && login.Credentials != nil {
			login.Destroy()
		}
	}
	client, err := hdfs.NewClient(options)
	if err != nil {
		logOut()
		return nil, fmt.Errorf("%w (check the address, and HADOOP_CONF_DIR for a nameservice or Kerberos)", err)
	}
	c := &hdfsClient{Client: client, umask: umaskOf(conf)}
	// Calls may still use a client that has been replaced.
	runtime.AddCleanup(c, func(client *hdfs.Client) {
		_ = client.Close()
		logOut()
	}, client)
	return c, nil
}

// prepare fetches the server's defaults, which the library caches without a lock.
func (c *hdfsClient) prepare() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.defaults.BlockSize == 0 {
		c.defaults, err = c.ServerDefaults()
	}
	return err
}

func hdfsOptions(conf hadoopconf.HadoopConf, host string) (options hdfs.ClientOptions, err error) {
	options = hdfs.ClientOptionsFromConf(conf)
	if options.Addresses = namenodes(conf, host); len(options.Addresses) == 0 {
		return options, errors.New("the path names no namenode (write hdfs://HOST:PORT/PATH, or set HADOOP_CONF_DIR)")
	}
	options.NamenodeDialFunc, options.DatanodeDialFunc = dialHDFS, dialHDFS
	err = logIn(&options, conf)
	return options, err
}

// namenodes resolves a path's host: a nameservice, an address, or none for the default file system.
func namenodes(conf hadoopconf.HadoopConf, host string) []string {
	name, _, _ := strings.Cut(host, ":") // Hive's locations give a nameservice a port
	addresses := conf.NamenodesForNameservice(name)
	if host == "" {
		addresses = conf.Namenodes()
	} else if addresses == nil {
		addresses = []string{host}
	}
	for i, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			addresses[i] = address + ":8020"
		}
	}
	return addresses
}

// umaskOf reads Hadoop's umask, in its octal or its symbolic (u=rwx,g=rx,o=) form.
func umaskOf(conf hadoopconf.HadoopConf) fs.FileMode {
	text := cmp.Or(conf["fs.permissions.umask-mode"], "022")
	if mask, err := strconv.ParseUint(text, 8, 9); err == nil {
		return fs.FileMode(mask)
	}
	mask := fs.FileMode(0o077)
	for clause := range strings.SplitSeq(text, ",") {
		who, allowed, _ := strings.Cut(clause, "=")
		for bit := range 9 {
			if strings.Contains(who, "ugo"[bit/3:][:1]) && strings.Contains(allowed, "rwx"[bit%3:][:1]) {
				mask &^= 0o400 >> bit
			}
		}
	}
	return mask
}

func dialHDFS(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: hdfsDialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

// An impatientConn fails when its peer falls silent, so that another node is tried.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(hdfsSilenceTimeout)) // if this fails, so does the read
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(hdfsSilenceTimeout))
	return c.Conn.Write(p)
}
