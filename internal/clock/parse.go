package clock

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"
)

// A + that was not escaped in a URL arrives as a space, so a zone may have no sign.
var typedTime = regexp.MustCompile(
	`^(\d{4}-\d\d-\d\d)(?:(?:T| +)(\d?\d):(\d\d)(:\d\d(?:[.,]\d+)?)?(?: *(Z|UTC|GMT)|(?: *([-+])| )(\d\d):?(\d\d)?)?)?$`)

// Parse reads an RFC 3339 time, also without seconds or with a space for the T. Its error completes "…: ".
func Parse(text string) (time.Time, error) {
	const example = "such as 2030-05-17T10:00+02:00 or 2030-05-17T08:00Z"
	parts := typedTime.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if parts == nil {
		return time.Time{}, errors.New("want a time with its zone, " + example)
	}
	date, hour, minute, seconds, utc, sign, zoneHours, zoneMinutes :=
		parts[1], parts[2], parts[3], parts[4], parts[5], parts[6], parts[7], parts[8]
	zone := "Z"
	switch {
	case hour == "":
		return time.Time{}, errors.New("it has no time of day; want a time with its zone, " + example)
	case zoneHours != "":
		zone = cmp.Or(sign, "+") + zoneHours + ":" + cmp.Or(zoneMinutes, "00")
	case utc == "":
		return time.Time{}, errors.New("it has no zone; want a time with its zone, " + example)
	}
	t, err := time.Parse(time.RFC3339, date+"T"+hour+":"+minute+cmp.Or(seconds, ":00")+zone)
	if wrong, ok := errors.AsType[*time.ParseError](err); ok {
		return t, errors.New("there is no such time" + wrong.Message)
	}
	if t.Year() < 2000 || t.Year() >= 2150 {
		return t, errors.New("want a year from 2000 to 2149")
	}
	return t, err
}
