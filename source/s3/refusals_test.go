package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"hcfs/source/remote"
)

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message><Token-0>%s</Token-0></Error>", code, message, secret)
}

func TestARefusalKeepsItsCause(t *testing.T) {
	const denied = "User: arn:aws:iam::1:user/kms:me is not authorized to perform: "
	for _, c := range []struct {
		status        int
		code, message string
		want          string
		plain         bool
	}{
		{403, "AccessDenied", denied + "s3:GetObject", "permission denied", true},
		{403, "AccessDenied", "Access Denied", "--requester-pays", true},
		{403, "AccessDenied", denied + "kms:Decrypt on resource: " + secret, "KMS key", false},
		{403, "AccessDenied", "The ciphertext refers to a customer master key that does not exist", "KMS key", false},
		{400, "KMS.DisabledException", "the key is disabled", "KMS key", false},
		{403, "InvalidObjectState", "The operation is not valid for the object's storage class", "Glacier", false},
		{403, "RequestTimeTooSkewed", "", "clock", false},
		{403, "AccessDenied", "Anonymous users cannot invoke requests against Requester Pays buckets.", "give --requester-pays", false},
		{403, "SignatureDoesNotMatch", secret, "credentials", false},
		{400, "ExpiredToken", "", "expired", false},
		{403, "AllAccessDisabled", "", "AllAccessDisabled", false},
	} {
		for _, mayList := range []bool{false, true} {
			t.Run(fmt.Sprint(c.code, " ", c.want, " ", mayList), func(t *testing.T) {
				serve(t, func(w http.ResponseWriter, r *http.Request) {
					if mayList && r.URL.Query().Has("prefix") {
						fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
					} else {
						refuse(w, c.status, c.code, c.message)
					}
				})
				b := New("bucket", Options{})
				_, readErr := read(t, b)
				_, statErr := b.Stat(t.Context(), "/key")
				for _, err := range []error{readErr, statErr} {
					said := fmt.Sprint(err)
					if !remote.IsFinal(err) || errors.Is(err, fs.ErrPermission) != c.plain || !strings.Contains(said, c.want) || strings.Contains(said, secret) {
						t.Errorf("got %v", err)
					}
				}
			})
		}
	}
}

func TestChargesAreAcceptedOnlyWhenAsked(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		isSigned := strings.Contains(r.Header.Get("Authorization"), "x-amz-request-payer")
		if r.Header.Get("X-Amz-Request-Payer") == "requester" && isSigned {
			serveObject(w, r)
		} else {
			refuse(w, http.StatusForbidden, "AccessDenied", "Access Denied")
		}
	})
	if _, err := read(t, New("bucket", Options{})); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("without the option: %v", err)
	}
	if got, err := read(t, New("bucket", Options{RequesterPays: true})); got != "2345" {
		t.Errorf("with the option: %q, %v", got, err)
	}
}

func TestARegionNamedOnlyInABodyIsFollowed(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "/far-1/") {
			serveObject(w, r)
		} else {
			refuse(w, http.StatusBadRequest, "AuthorizationHeaderMalformed", "the region 'us-east-1' is wrong; expecting 'far-1'")
		}
	})
	if info, err := retrying().Stat(t.Context(), "/key"); info.Size != 10 {
		t.Errorf("got %+v, %v", info, err)
	}
}

// The mock plays the instance's metadata service. No request is sent to S3.
func TestTheRegionFallsBackAsTheCLIsDoes(t *testing.T) {
	for name, c := range map[string]struct {
		variable, value string
		offEC2          bool
		want            string
	}{
		"a variable":       {variable: "AWS_DEFAULT_REGION", value: "eu-west-3", want: "eu-west-3"},
		"the instance":     {want: "us-gov-west-1"},
		"no instance":      {offEC2: true, want: "us-east-1"},
		"switched off":     {variable: "AWS_EC2_METADATA_DISABLED", value: "true", want: "us-east-1"},
		"another endpoint": {variable: "AWS_ENDPOINT_URL_S3", value: "http://127.0.0.1:0", want: "us-east-1"},
	} {
		t.Run(name, func(t *testing.T) {
			mock := serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case c.offEC2:
					w.WriteHeader(http.StatusNotFound)
				case r.Method == http.MethodPut:
					w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
					fmt.Fprint(w, "token")
				default:
					fmt.Fprint(w, `{"region": "us-gov-west-1"}`)
				}
			})
			t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", mock)
			t.Setenv("AWS_EC2_METADATA_DISABLED", "")
			t.Setenv("AWS_ENDPOINT_URL", "")
			if c.variable != "" {
				t.Setenv(c.variable, c.value)
			}
			client, err := New("bucket", Options{}).connect(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if got := client.Options().Region; got != c.want {
				t.Errorf("the region is %s, want %s", got, c.want)
			}
		})
	}
}
