package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"hcfs/source/remote"
)

const (
	idleConnections = 64

	// reloadAfter keeps refusals from making every call read the profile again.
	reloadAfter = time.Minute

	// The AWS CLI waits this long for an EC2 instance's region, and then takes this one.
	metadataTimeout = time.Second
	lastResort      = "us-east-1"
)

// A connector makes a bucket's client on first use, and again when a reply shows it to be out of date.
type connector struct {
	opts Options

	mu            sync.Mutex
	client        *s3.Client
	made          time.Time
	bucketRegion  string // as the server has named it
	defaultRegion string // for a configuration that names none
}

func (c *connector) connect(ctx context.Context) (*s3.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client != nil {
		return c.client, nil
	}
	cfg, err := c.loadConfig(ctx)
	if err == nil && cfg.Region == "" {
		c.defaultRegion = c.findDefaultRegion(ctx, cfg)
		cfg, err = c.loadConfig(ctx) // a role is assumed in the region that is known while loading
	}
	if err != nil {
		return nil, remote.Final(fmt.Errorf("the AWS configuration: %s", err.Error()))
	}
	client := s3.NewFromConfig(cfg, c.tune)
	if err := checkEndpoint(client.Options().BaseEndpoint); err != nil {
		return nil, remote.Final(err)
	}
	if !c.opts.Anonymous {
		if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
			return nil, remote.Final(fmt.Errorf("no AWS credentials (%s); set AWS_PROFILE or AWS_ACCESS_KEY_ID, or give --anonymous", withoutSecrets(err).Error()))
		}
	}
	c.client, c.made = client, time.Now()
	return client, nil
}

func (c *connector) loadConfig(ctx context.Context) (aws.Config, error) {
	transport := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost = idleConnections
		t.DisableCompression = true // or an object marked Content-Encoding: gzip would be unpacked
	})
	return config.LoadDefaultConfig(ctx, func(o *config.LoadOptions) error {
		o.HTTPClient, o.Logger, o.DefaultRegion = transport, logging.Nop{}, c.defaultRegion
		if c.opts.Anonymous {
			o.Credentials = aws.AnonymousCredentials{}
		}
		return nil
	})
}

// findDefaultRegion asks the EC2 instance for its region, as the AWS CLI does.
// GovCloud, China and private networks cannot reach us-east-1 to be redirected.
// Off EC2 the question costs a second, so it is left out for anonymous reads
// and for other endpoints than Amazon's.
func (c *connector) findDefaultRegion(ctx context.Context, cfg aws.Config) string {
	if c.opts.Anonymous || !isAmazon(s3.NewFromConfig(cfg)) {
		return lastResort
	}
	// The answer is kept, so it must not depend on one caller's patience.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), metadataTimeout)
	defer cancel()
	instance := imds.NewFromConfig(cfg, func(o *imds.Options) { o.Retryer = aws.NopRetryer{} })
	reply, err := instance.GetRegion(ctx, nil)
	if err != nil {
		return lastResort
	}
	return cmp.Or(reply.Region, lastResort)
}

func isAmazon(client *s3.Client) bool { return client.Options().BaseEndpoint == nil }

func (c *connector) tune(o *s3.Options) {
	o.Region = cmp.Or(c.bucketRegion, o.Region)
	o.UsePathStyle = o.BaseEndpoint != nil
	o.Retryer = aws.NopRetryer{}
	// Other servers than Amazon's refuse the newer checksums, and a range has none.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	if c.opts.RequesterPays {
		o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("X-Amz-Request-Payer", "requester"))
	}
}

// checkEndpoint does not quote a bad one, which may hold a password.
func checkEndpoint(endpoint *string) error {
	if endpoint == nil {
		return nil
	}
	u, err := url.Parse(*endpoint)
	isHTTP := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isHTTP || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return errors.New("the S3 endpoint has to be http://HOST[:PORT] or https://HOST[:PORT], with no user or password")
	}
	return nil
}

// renewAfter drops the client if a new one may cure a refusal: one for the
// bucket's own region, or with keys that have been replaced in their file.
// It reports whether the request is worth sending again.
func (c *connector) renewAfter(r refusal) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	region := r.region()
	mayBeKeys := r.StatusCode == http.StatusBadRequest || r.StatusCode == http.StatusForbidden
	switch {
	case c.client == nil:
		return true // another call has just dropped it
	case region != "" && region != c.client.Options().Region:
		c.bucketRegion = region
	case region != "" && (r.StatusCode == http.StatusMovedPermanently || r.code == "AuthorizationHeaderMalformed"):
		return true // another call has just switched to that region
	case !mayBeKeys, time.Since(c.made) < reloadAfter:
		return false
	}
	c.client = nil
	return true
}
