package bedrock

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/provider"
)

// A Source is one place that gives AWS credentials.
type Source struct {
	// Name says which, for the user.
	Name     string
	retrieve func(context.Context) (aws.Credentials, error)
}

// A Shell runs a command of the user's, and returns what it prints.
type Shell func(ctx context.Context, script string) ([]byte, error)

// ErrNoCredentials means that every source is missing or turned off.
var ErrNoCredentials = errors.New("set AWS_PROFILE, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_BEARER_TOKEN_BEDROCK")

// exportScript has the AWS CLI do what needs STS or SSO.
const exportScript = "aws configure export-credentials --format process"

// FindSource chooses among the sources in AWS's own order. It runs nothing and
// asks no server. One that is named and broken is never passed over for the
// next, which could be another account.
func FindSource(env environ.Env, shell Shell) (Source, error) {
	if id := env.Get("AWS_ACCESS_KEY_ID"); id != "" {
		keys := aws.Credentials{AccessKeyID: id, SecretAccessKey: env.Get("AWS_SECRET_ACCESS_KEY"), SessionToken: env.Get("AWS_SESSION_TOKEN")}
		return Source{"AWS_ACCESS_KEY_ID", func(context.Context) (aws.Credentials, error) { return keys, nil }}, nil
	}
	profile, name := readProfile(env), "the AWS profile "+profileName(env)
	needsCLI := slices.ContainsFunc([]string{"role_arn", "sso_session", "sso_start_url", "login_session"}, func(key string) bool { return profile[key] != "" })
	switch {
	case needsCLI || env.Get("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		if _, err := env.LookPath("aws"); err != nil {
			return Source{}, errors.New("an AWS role or single sign-on needs version 2 of the AWS CLI on PATH: install it, or set awsCredentialExport")
		}
		return Command("the AWS CLI", exportScript, shell), nil
	case profile["aws_access_key_id"] != "":
		return Source{name, func(context.Context) (aws.Credentials, error) {
			now := readProfile(env) // Tools renew the keys in the file.
			return aws.Credentials{AccessKeyID: now["aws_access_key_id"], SecretAccessKey: now["aws_secret_access_key"], SessionToken: now["aws_session_token"]}, nil
		}}, nil
	case profile["credential_process"] != "":
		return Command(name, profile["credential_process"], shell), nil
	case len(profile) == 0 && profileName(env) != "default":
		return Source{}, fmt.Errorf("%.80s is in neither of AWS's files: correct AWS_PROFILE", name)
	case env.Get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+env.Get("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		return container(env)
	case env.IsSet("AWS_EC2_METADATA_DISABLED"):
		return Source{}, ErrNoCredentials
	}
	return instance(env), nil
}

func (s Source) fetch(ctx context.Context) (aws.Credentials, time.Time, error) {
	credentials, err := s.retrieve(ctx)
	if err == nil && !credentials.HasKeys() {
		err = errors.New("the key's id or its secret is missing")
	}
	if err != nil {
		return credentials, time.Time{}, fmt.Errorf("%s gave no AWS credentials: %w", s.Name, err)
	}
	return credentials, provider.UsableUntil(credentials.Expires), nil
}

// Command returns the source that runs a script. It prints the JSON of a
// credential_process, or that of STS.
func Command(name, script string, shell Shell) Source {
	type keys struct {
		AccessKeyID, SecretAccessKey, SessionToken string
		Expiration                                 time.Time
	}
	return Source{name, func(ctx context.Context) (aws.Credentials, error) {
		out, err := shell(ctx, script)
		if err != nil {
			return aws.Credentials{}, err
		}
		var printed struct {
			keys
			Credentials keys
		}
		if json.Unmarshal(out, &printed) != nil { // The parser's own words could quote a secret.
			return aws.Credentials{}, errors.New("it must print JSON with AccessKeyId and SecretAccessKey")
		}
		k := cmp.Or(printed.Credentials, printed.keys)
		return aws.Credentials{AccessKeyID: k.AccessKeyID, SecretAccessKey: k.SecretAccessKey, SessionToken: k.SessionToken, Expires: k.Expiration}, nil
	}}
}

// container returns the role of an ECS task or an EKS pod.
func container(env environ.Env) (Source, error) {
	address := env.Get("AWS_CONTAINER_CREDENTIALS_FULL_URI")
	if path := env.Get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"); path != "" {
		address = "http://169.254.170.2" + path
	}
	if !isSafeForSecrets(address) {
		return Source{}, errors.New("AWS_CONTAINER_CREDENTIALS_FULL_URI must be https://, or on this machine: correct it")
	}
	return Source{"the container's role", func(ctx context.Context) (aws.Credentials, error) {
		token := env.Get("AWS_CONTAINER_AUTHORIZATION_TOKEN")
		if file := env.Get("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); file != "" {
			text, err := provider.ReadCredentialFile(file)
			if err != nil {
				return aws.Credentials{}, err
			}
			token = strings.TrimSpace(string(text))
		}
		return endpointcreds.New(address, func(o *endpointcreds.Options) {
			o.HTTPClient, o.AuthorizationToken, o.Retryer = provider.MetadataClient(), token, aws.NopRetryer{}
		}).Retrieve(ctx)
	}}, nil
}

func isSafeForSecrets(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname()) // A name is no address.
	return u.Scheme == "https" || u.Hostname() == "localhost" || ip.IsLoopback() ||
		slices.Contains([]string{"169.254.170.2", "169.254.170.23", "fd00:ec2::23"}, u.Hostname())
}

// instance returns the role of an EC2 instance.
func instance(env environ.Env) Source {
	return Source{"the instance's role", func(ctx context.Context) (aws.Credentials, error) {
		client := imds.New(imds.Options{Endpoint: cmp.Or(env.Get("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "http://169.254.169.254"),
			ClientEnableState: imds.ClientEnabled, EnableFallback: aws.FalseTernary, HTTPClient: provider.MetadataClient(), Retryer: aws.NopRetryer{}})
		credentials, err := ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = client }).Retrieve(ctx)
		if err != nil {
			return credentials, fmt.Errorf("this may be no EC2 instance with a role: %w", ErrNoCredentials)
		}
		return credentials, nil
	}}
}
