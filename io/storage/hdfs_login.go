package storage

import (
	"cmp"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/gradbeam/gradbeam/internal/base/hadoop"
	"github.com/gradbeam/gradbeam/io/internal/kerberos"
)

const tokenVariable = "HADOOP_TOKEN_FILE_LOCATION"

// logIn says in options who the client is. A keytab comes first, since it outlasts any token.
func logIn(options *hdfs.ClientOptions, conf hadoopconf.HadoopConf) (err error) {
	secured := options.KerberosClient != nil
	tokens := os.Getenv(tokenVariable)
	if hasKeytab := secured && os.Getenv(hadoop.KeytabVariable) != ""; tokens != "" && !hasKeytab {
		credentials, err := hdfs.LoadCredentialsFile(tokens)
		if err != nil {
			return explain(nil, "%s: %v", tokenVariable, err)
		}
		options.Token = tokenFor(credentials, conf, options.Addresses)
	}
	switch {
	case options.Token != nil:
		options.NamenodeDialFunc = dialHDFSWithToken
	case secured:
		if options.KerberosClient, err = kerberos.Login(); err != nil {
			return explain(fs.ErrPermission, "no Kerberos login: %v (run kinit, or set %s to a keytab)", err, hadoop.KeytabVariable)
		}
	default:
		options.User, err = hadoop.User()
	}
	return err
}

// tokenFor picks the delegation token of the namenodes at the given addresses, or the only one there is.
// YARN gives every container a file of tokens, which without Kerberos has none for HDFS.
func tokenFor(credentials *hdfs.Credentials, conf hadoopconf.HadoopConf, addresses []string) *hdfs.Token {
	var others []*hdfs.Token
	for _, token := range credentials.Tokens {
		if token.Kind != hdfs.HDFSDelegationTokenKind {
			continue
		}
		// The service is a nameservice or an address.
		for _, issuer := range namenodes(conf, strings.TrimPrefix(token.Service, "ha-hdfs:")) {
			if slices.ContainsFunc(addresses, func(address string) bool { return sameAddress(address, issuer) }) {
				return token
			}
		}
		others = append(others, token)
	}
	if len(others) == 1 {
		return others[0]
	}
	return nil
}

// sameAddress looks names up, since Hadoop puts the namenode's IP address in a token.
func sameAddress(a, b string) bool {
	if a == b {
		return true
	}
	x, err1 := net.ResolveTCPAddr("tcp", a)
	y, err2 := net.ResolveTCPAddr("tcp", b)
	return cmp.Or(err1, err2) == nil && x.String() == y.String()
}
