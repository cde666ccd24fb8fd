package hdfs

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"hcfs/source/remote"
)

// A file in an encryption zone is stored under AES-CTR with a key of its own. Its
// status holds that key, encrypted under the zone's, and the cluster's key
// management server (KMS) decrypts it for those who may read. The client can do
// all this too, but only for keys of 128 bits, and it cannot tell a refusal from an outage.

const (
	maxKMSReply = 64 << 10
	suiteSM4    = 3 // which is newer than the client's list of names
)

// A fileKey decrypts one file.
type fileKey struct {
	cipher cipher.Block
	iv     []byte
}

// decrypt turns the bytes stored at off into the file's own, in place. A nil key leaves them.
func (k *fileKey) decrypt(p []byte, off int64) {
	if k == nil {
		return
	}
	// The counter is the IV plus the number of AES blocks before off.
	low, carry := bits.Add64(binary.BigEndian.Uint64(k.iv[8:]), uint64(off/aes.BlockSize), 0)
	counter := binary.BigEndian.AppendUint64(nil, binary.BigEndian.Uint64(k.iv)+carry)
	stream := cipher.NewCTR(k.cipher, binary.BigEndian.AppendUint64(counter, low))
	skipped := make([]byte, off%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	stream.XORKeyStream(p, p)
}

// keyOf returns nil for a file that is not encrypted.
func (c *session) keyOf(status *hdfs.FileStatus) (*fileKey, error) {
	sealed := status.GetFileEncryptionInfo()
	if sealed == nil {
		return nil, nil
	}
	suite, protocol := sealed.GetSuite().String(), sealed.GetCryptoProtocolVersion().String()
	if sealed.GetSuite() == suiteSM4 {
		suite = "SM4/CTR/NoPadding"
	}
	if suite != "AES_CTR_NOPADDING" || protocol != "ENCRYPTION_ZONES" || len(sealed.GetIv()) != aes.BlockSize {
		return nil, remote.Final(fmt.Errorf("it is in an encryption zone with the cipher suite %s, and hcfs reads only AES/CTR/NoPadding", suite))
	}
	servers, err := c.keyServers()
	if err != nil {
		return nil, err
	}
	request, err := json.Marshal(map[string]string{
		"name":     sealed.GetKeyName(),
		"iv":       base64.RawURLEncoding.EncodeToString(sealed.GetIv()),
		"material": base64.RawURLEncoding.EncodeToString(sealed.GetKey()),
	})
	if err != nil {
		return nil, err
	}
	var block cipher.Block
	for _, i := range rand.Perm(len(servers)) { // so that a retry gets past a silent one
		block, err = c.askKMS(servers[i]+"/v1/keyversion/"+url.PathEscape(sealed.GetEzKeyVersionName())+"/_eek?eek_op=decrypt", request)
		if err == nil {
			return &fileKey{block, sealed.GetIv()}, nil
		}
		if c.callContext().Err() != nil {
			return nil, remote.NoAnswer{From: "the KMS at " + servers[i]}
		}
	}
	return nil, fmt.Errorf("it is in an encryption zone, and the KMS gave no key for %s: %w", sealed.GetKeyName(), err)
}

// providerURI matches one such as kms://https@kms1;kms2:9600/kms.
var providerURI = regexp.MustCompile(`^kms://(https?)@([^:/]+)(:\d+)?(/.*)?$`)

// keyServers returns the URLs of the KMS that the NameNode names, or else the configuration.
func (c *session) keyServers() (urls []string, err error) {
	defaults, err := c.ServerDefaults()
	if err != nil {
		return nil, err
	}
	match := providerURI.FindStringSubmatch(cmp.Or(defaults.KeyProviderURI, c.keyProvider))
	if match == nil {
		return nil, remote.Final(errors.New("it is in an encryption zone, and hadoop.security.key.provider.path names no kms:// server"))
	}
	for host := range strings.SplitSeq(match[2], ";") {
		urls = append(urls, match[1]+"://"+host+cmp.Or(match[3], ":9600")+strings.TrimSuffix(match[4], "/"))
	}
	return urls, nil
}

func (c *session) askKMS(address string, body []byte) (cipher.Block, error) {
	if c.login == nil {
		address += "&user.name=" + url.QueryEscape(c.User())
	}
	reply, err := c.post(address, body, false)
	if err == nil && reply.StatusCode == http.StatusUnauthorized && c.login != nil {
		reply.Body.Close()
		reply, err = c.post(address, body, true) // the reply sets a cookie, which serves for the rest of the session
	}
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	var answer struct {
		Material        string
		RemoteException struct{ Message string }
	}
	err = json.NewDecoder(io.LimitReader(reply.Body, maxKMSReply)).Decode(&answer)
	if reply.StatusCode != http.StatusOK {
		refusal := errors.New(strings.TrimSpace(reply.Status + " " + answer.RemoteException.Message))
		if reply.StatusCode < http.StatusInternalServerError && reply.StatusCode != http.StatusTooManyRequests {
			return nil, remote.Final(refusal)
		}
		return nil, refusal
	}
	if err != nil {
		return nil, err
	}
	// Hadoop takes either alphabet of base64, with or without padding.
	key, err := base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(answer.Material))
	if err != nil {
		return nil, err
	}
	return aes.NewCipher(key)
}

func (c *session) post(address string, body []byte, withTicket bool) (*http.Response, error) {
	request, err := http.NewRequestWithContext(c.callContext(), http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if withTicket {
		if err := c.untilCancelled(func() error { return spnego.SetSPNEGOHeader(c.login, request, "") }); err != nil {
			return nil, err
		}
	}
	return httpClientOf(c.Client).Do(request)
}
