package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/types"
)

// authenticate says who the client is. Every session does so afresh, and so picks up a renewed ticket.
func authenticate(client *hdfs.ClientOptions, opts Options) (err error) {
	switch {
	case client.KerberosClient == nil:
		client.User, err = UserName()
	case client.KerberosServicePrincipleName == "":
		err = errors.New("the Hadoop configuration turns Kerberos on but lacks dfs.namenode.kerberos.principal")
	default:
		client.KerberosClient, err = kerberos(opts)
	}
	return loginFailure(err)
}

// Kerberos logs in as HDFS would, for another of the cluster's services.
func Kerberos(opts Options) (*krb.Client, error) {
	client, err := kerberos(opts)
	return client, loginFailure(err)
}

func loginFailure(err error) error {
	if err == nil || strings.Contains(err.Error(), krberror.NetworkingError) {
		return err // a KDC that is down may come back
	}
	return misconfigured(err)
}

// UserName says who we are to a server without Kerberos.
func UserName() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	u, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("%w; set HADOOP_USER_NAME", err)
	}
	return u.Username, nil
}

func kerberos(opts Options) (*krb.Client, error) {
	settings, err := loadKrb5Conf()
	if err != nil {
		return nil, fmt.Errorf("the Kerberos configuration: %w", err)
	}
	conf, err := settings.forClient()
	if err != nil {
		return nil, fmt.Errorf("the Kerberos configuration: %w", err)
	}
	if file := cmp.Or(opts.Keytab, os.Getenv("KRB5_CLIENT_KTNAME")); file != "" {
		return fromKeytab(conf, strings.TrimPrefix(file, "FILE:"), opts.Principal)
	}
	file, err := ticketCache(settings.defaults["default_ccache_name"])
	if err != nil {
		return nil, err
	}
	client, err := fromTicketCache(conf, file)
	if err != nil {
		return nil, fmt.Errorf("no Kerberos ticket (%w); run kinit, or give --keytab", err)
	}
	return client, nil
}

// ticketCache returns the file that holds the user's tickets. As for Hadoop's
// own tools, the usual file comes before the one that krb5.conf names.
func ticketCache(configured string) (string, error) {
	uid := strconv.Itoa(os.Getuid())
	usual := "/tmp/krb5cc_" + uid
	chosen := os.Getenv("KRB5CCNAME")
	if _, err := os.Stat(usual); err == nil {
		chosen = cmp.Or(chosen, usual)
	}
	configured = strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{TEMP}", os.TempDir()).Replace(configured)
	file := strings.TrimPrefix(cmp.Or(chosen, configured, usual), "FILE:")
	kind, _, hasKind := strings.Cut(file, ":")
	if hasKind && !strings.Contains(kind, "/") {
		return "", fmt.Errorf("hcfs cannot read Kerberos tickets from a %s cache; export KRB5CCNAME=FILE:%s and run kinit", kind, usual)
	}
	return file, nil
}

func fromKeytab(conf *config.Config, file, principal string) (*krb.Client, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	keys := keytab.New()
	if keys.Unmarshal(data) != nil || len(keys.Entries) == 0 { // the parser's errors quote the keys
		return nil, fmt.Errorf("%s is not a keytab", file)
	}
	name, realm, _ := strings.Cut(cmp.Or(principal, keys.Entries[0].Principal.String()), "@")
	// Active Directory does not take part in FAST negotiation.
	client := krb.NewWithKeytab(name, cmp.Or(realm, conf.LibDefaults.DefaultRealm), keys, conf, krb.DisablePAFXFAST(true))
	if err := client.Login(); err != nil {
		return nil, fmt.Errorf("logging in to Kerberos as %s: %w", name, err)
	}
	return client, nil
}

func fromTicketCache(conf *config.Config, file string) (*krb.Client, error) {
	cache, err := loadTickets(file)
	if err != nil {
		return nil, err
	}
	ticket, ok := cache.GetEntry(types.PrincipalName{NameString: []string{"krbtgt", cache.GetClientRealm()}})
	if ok && time.Now().After(ticket.EndTime) {
		return nil, fmt.Errorf("the one in %s has expired", file)
	}
	return krb.NewFromCCache(cache, conf, krb.DisablePAFXFAST(true))
}

func loadTickets(file string) (cache *credentials.CCache, err error) {
	defer func() {
		if recover() != nil { // the parser runs off the end of a short file, which is no bug of ours
			err = fmt.Errorf("%s is not a ticket cache", file)
		}
	}()
	return credentials.LoadCCache(file)
}
