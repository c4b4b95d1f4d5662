package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/gradbeam/gradbeam/io/internal/kerberos"
)

const (
	hdfsDialTimeout    = 10 * time.Second
	hdfsSilenceTimeout = 30 * time.Second
)

// An hdfsClient is the process's connection to one cluster.
type hdfsClient struct {
	*hdfs.Client
	umask fs.FileMode

	mu       sync.Mutex
	defaults hdfs.ServerDefaults // set by prepare
}

// hdfsKey is what decides where a client connects, and as whom.
type hdfsKey struct{ host, confDir, user string }

var hdfsClients clientPool[hdfsKey, *hdfsClient]

// hdfsClientFor does not retry a first connection, so a wrong address fails at once.
func hdfsClientFor(host string) (*hdfsClient, error) {
	key := hdfsKey{host, os.Getenv("HADOOP_CONF_DIR"), os.Getenv("HADOOP_USER_NAME")}
	return hdfsClients.get(key, func() (*hdfsClient, error) {
		conf, err := hadoopconf.LoadFromEnvironment()
		if err != nil {
			return nil, explain(nil, "cannot read Hadoop's configuration: %v", err)
		}
		for key, value := range conf {
			conf[key] = strings.TrimSpace(value)
		}
		options, err := hdfsOptions(conf, host)
		if err != nil {
			return nil, err
		}
		client, err := hdfs.NewClient(options)
		if err != nil {
			return nil, fmt.Errorf("%w (check the address, and HADOOP_CONF_DIR for a nameservice or Kerberos)", err)
		}
		return &hdfsClient{Client: client, umask: umaskOf(conf)}, nil
	})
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
	options.User = os.Getenv("HADOOP_USER_NAME")
	if tokens := os.Getenv("HADOOP_TOKEN_FILE_LOCATION"); tokens != "" {
		if options.Token, err = hdfs.LoadDelegationTokenFile(tokens); err != nil {
			return options, explain(nil, "HADOOP_TOKEN_FILE_LOCATION: %v", err)
		}
	} else if options.KerberosClient != nil {
		if options.KerberosClient, err = kerberos.Login(); err != nil {
			return options, explain(fs.ErrPermission, "no Kerberos login: %v (run kinit, or set %s to a keytab)", err, kerberos.KeytabVariable)
		}
	} else if options.User == "" {
		current, err := user.Current()
		if err != nil {
			return options, fmt.Errorf("%w (set HADOOP_USER_NAME)", err)
		}
		options.User = current.Username
	}
	return options, nil
}

// namenodes resolves a path's host: a nameservice, an address, or none for the default file system.
func namenodes(conf hadoopconf.HadoopConf, host string) []string {
	addresses := conf.NamenodesForNameservice(host)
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
