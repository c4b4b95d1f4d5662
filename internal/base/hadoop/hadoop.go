// Package hadoop reads a machine's Hadoop settings, and hands a driver's to workers whose machines have none.
package hadoop

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/user"
	"regexp"
	"strings"

	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

// The variables that name the folder of Hadoop's settings, and the user where there is no Kerberos.
const (
	ConfVariable = "HADOOP_CONF_DIR"
	UserVariable = "HADOOP_USER_NAME"
)

// DriverVariable holds a driver's settings in its workers, as JSON.
const DriverVariable = "GRADBEAM_HDFS_SETTINGS"

// clientKeys are those that the HDFS client reads. An engine shows a job's variables, and other keys may hold secrets.
var clientKeys = regexp.MustCompile(`^(fs\.(defaultFS|default\.name|permissions\.umask-mode)|hadoop\.security\.authentication|` +
	`dfs\.(nameservices|ha\.namenodes\..+|namenode\.(rpc-address.*|kerberos\.principal)|` +
	`data\.transfer\.protection|encrypt\.data\.transfer|client\.use\.datanode\.hostname))$`)

// Load returns this machine's settings and, in a worker, its driver's on top of them.
func Load() (hadoopconf.HadoopConf, error) {
	own, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, err
	}
	conf := hadoopconf.HadoopConf{}
	for key, value := range own {
		conf[key] = strings.TrimSpace(value)
	}
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv(DriverVariable), "{}")), &conf); err != nil {
		return nil, fmt.Errorf("%s: %w", DriverVariable, err)
	}
	return conf, nil
}

// Secured reports whether conf is that of a cluster with Kerberos.
func Secured(conf hadoopconf.HadoopConf) bool {
	return strings.EqualFold(conf["hadoop.security.authentication"], "kerberos")
}

// User is the name under which this process uses a cluster that has no Kerberos.
func User() (string, error) {
	if name := os.Getenv(UserVariable); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("%w (set %s)", err, UserVariable)
	}
	return current.Username, nil
}

// WorkerEnv adds to the workers' variables those that make a path mean to them what it means here,
// and let them write in the driver's folders. Settings that cannot be read are reported where HDFS is used.
func WorkerEnv(given map[string]string) map[string]string {
	env := map[string]string{}
	conf, _ := Load()
	maps.DeleteFunc(conf, func(key, _ string) bool { return !clientKeys.MatchString(key) })
	if len(conf) > 0 && given[ConfVariable] == "" {
		text, _ := json.Marshal(conf) // plain data
		env[DriverVariable] = string(text)
	}
	if name, err := User(); err == nil && !Secured(conf) {
		env[UserVariable] = name
	}
	maps.Copy(env, given)
	return env
}
