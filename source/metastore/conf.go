package metastore

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"hcfs/source/hdfs"
)

const defaultPort = "9083"

// A conf is the settings of hive-site.xml.
type conf map[string]string

// confDirs are where hive-site.xml is looked for, in order.
func confDirs() (dirs []string) {
	for _, place := range [][2]string{{"HIVE_CONF_DIR", ""}, {"HIVE_HOME", "conf"}, {"SPARK_CONF_DIR", ""}, {"HADOOP_CONF_DIR", ""}} {
		if dir := os.Getenv(place[0]); dir != "" {
			dirs = append(dirs, filepath.Join(dir, place[1]))
		}
	}
	return append(dirs, "/etc/hive/conf")
}

// loadConf reads the first hive-site.xml that there is. Having none is no error.
func loadConf() (conf, error) {
	for _, dir := range confDirs() {
		name := filepath.Join(dir, "hive-site.xml")
		data, err := os.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var file struct {
			Properties []struct {
				Name  string `xml:"name"`
				Value string `xml:"value"`
			} `xml:"property"`
		}
		if err == nil {
			err = xml.Unmarshal(data, &file)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s", name, err.Error()) // not to be taken for an error of the source
		}
		raw := map[string]string{}
		for _, p := range file.Properties {
			raw[p.Name] = p.Value
		}
		return hdfs.Expand(raw), nil
	}
	return conf{}, nil
}

// get returns a setting, which since Hive 3 has a name without "hive." too.
func (c conf) get(name string) string { return cmp.Or(c["metastore."+name], c["hive.metastore."+name]) }

func (c conf) isOn(name string) bool { return strings.EqualFold(c.get(name), "true") }

func (c conf) uris() string { return cmp.Or(c["metastore.thrift.uris"], c["hive.metastore.uris"]) }

// addresses returns those in a URI's authority, or else those in the configuration.
func (c conf) addresses(authority string) (addresses []string, err error) {
	if authority == "" && c.uris() == "" {
		return nil, errors.New("no hive-site.xml names a metastore; set HIVE_CONF_DIR, or write hive://HOST:PORT/")
	}
	if authority == "" && c.get("service.discovery.mode") != "" {
		return nil, errors.New("hcfs does not ask ZooKeeper for the metastore; write hive://HOST:PORT/")
	}
	for uri := range strings.SplitSeq(cmp.Or(authority, c.uris()), ",") {
		address := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(uri), "thrift://"), "/")
		if _, _, err := net.SplitHostPort(address); err != nil {
			address += ":" + defaultPort
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// checkTransport refuses the settings under which the server would not understand us.
func (c conf) checkTransport() error {
	for _, name := range []string{"use.SSL", "thrift.framed.transport.enabled", "thrift.compact.protocol.enabled"} {
		if c.isOn(name) {
			return fmt.Errorf("hive.metastore.%s is not supported", name)
		}
	}
	if strings.EqualFold(c.get("client.transport.mode"), "http") {
		return errors.New("a metastore over HTTP is not supported")
	}
	return nil
}
