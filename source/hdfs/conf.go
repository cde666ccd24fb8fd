package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"hcfs/source/remote"
)

const (
	defaultPort = "8020"
	maxNesting  = 20 // of ${name} in a value, as in Hadoop
)

// misconfigured keeps only an error's text, so that a missing keytab is not taken for a missing source.
func misconfigured(err error) error { return remote.Final(errors.New(err.Error())) }

func loadConf() (hadoopconf.HadoopConf, error) {
	raw, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, fmt.Errorf("the Hadoop configuration: %w", err)
	}
	return Expand(raw), nil
}

// Expand does to settings what Hadoop does: it trims them, and fills in ${name} and ${env.NAME}.
func Expand(raw map[string]string) map[string]string {
	conf := map[string]string{}
	for name, value := range raw {
		for range maxNesting {
			before, rest, _ := strings.Cut(value, "${")
			key, after, closed := strings.Cut(rest, "}")
			filling, known := raw[key]
			if variable, ok := strings.CutPrefix(key, "env."); ok {
				filling, known = os.LookupEnv(variable)
			}
			if !closed || !known {
				break
			}
			value = before + strings.TrimSpace(filling) + after
		}
		conf[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return conf
}

// nameNodes returns the addresses behind a URI's authority.
func nameNodes(conf hadoopconf.HadoopConf, authority string) ([]string, error) {
	if authority == "" {
		rest, ok := strings.CutPrefix(cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"]), "hdfs://")
		authority, _, _ = strings.Cut(rest, "/")
		if !ok || authority == "" {
			return nil, errors.New("fs.defaultFS names no HDFS; set HADOOP_CONF_DIR, or write hdfs://NAMENODE:PORT/PATH")
		}
	}
	addresses := conf.NamenodesForNameservice(authority)
	host, _, err := net.SplitHostPort(authority)
	if err == nil && conf["dfs.ha.namenodes."+host] != "" {
		// Hadoop ignores a port after the name of a service with fail-over. Hive's locations often have one.
		addresses = conf.NamenodesForNameservice(host)
	}
	if addresses == nil {
		addresses = []string{authority}
	}
	for i, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			addresses[i] = address + ":" + defaultPort
		}
	}
	return addresses, nil
}

// umask is private if the setting is in Hadoop's symbolic form, rather than guess too open.
func umask(conf hadoopconf.HadoopConf) fs.FileMode {
	text, set := conf["fs.permissions.umask-mode"]
	if !set {
		return 0o022
	}
	mask, err := strconv.ParseUint(text, 8, 9)
	if err != nil {
		return 0o077
	}
	return fs.FileMode(mask)
}
