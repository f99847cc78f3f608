package observe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	webhookTimeout = 5 * time.Second
	webhookTries   = 3
	webhookPause   = 5 * time.Second
)

// A redirect would turn the POST into a GET, and the alert would seem delivered.
var webhookClient = &http.Client{
	Timeout:       webhookTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func postWithRetries(webhook string, body map[string]any) error {
	raw, err := json.Marshal(body)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		again, err := post(webhook, raw)
		if !again || try == webhookTries {
			return err
		}
		time.Sleep(webhookPause)
	}
}

func post(webhook string, body []byte) (again bool, err error) {
	response, err := webhookClient.Post(webhook, "application/json", bytes.NewReader(body))
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		// The URL is a secret. After a timeout the alert may have arrived, and must not come twice.
		return !withURL.Timeout(), withURL.Err
	}
	defer response.Body.Close()
	status := response.StatusCode
	if status < http.StatusMultipleChoices {
		return false, nil
	}
	again = status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
	return again, fmt.Errorf("status %d", status)
}
