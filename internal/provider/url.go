package provider

import (
	"errors"
	"net/url"
	"strings"
)

// ParseBaseURL parses the address of a server, which may have a path and a query.
// Its error follows the name of whatever held the address, and does not repeat that.
func ParseBaseURL(baseURL string) (*url.URL, error) {
	u, err := url.Parse(baseURL)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("is not a URL: it must start with http:// or https:// and a host")
	case strings.ContainsAny(baseURL, "# "):
		return nil, errors.New("holds a # or a space: remove it, or write it as %23 or %20")
	}
	return u, nil
}

// JoinURL adds a route, which starts with a slash, to the path of a base URL. The queries of both are kept.
func JoinURL(baseURL, route string) string {
	base, query, _ := strings.Cut(baseURL, "?")
	switch {
	case query == "":
		return base + route
	case strings.Contains(route, "?"):
		return base + route + "&" + query
	}
	return base + route + "?" + query
}

// TrimURL takes any slashes, and then a suffix, from the end of a base URL's path.
func TrimURL(baseURL, suffix string) string {
	base, query, _ := strings.Cut(strings.TrimSpace(baseURL), "?")
	return JoinURL(strings.TrimSuffix(strings.TrimRight(base, "/"), suffix)+"?"+query, "")
}
