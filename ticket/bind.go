package ticket

import "net/netip"

// Bind is what a ticket is tied to, so that it is of no use to another client.
type Bind uint8

// The values are stored in tickets.
const (
	BindNone    Bind = iota
	BindBrowser      // the User-Agent
	BindNetwork      // that, and the IPv4 /24 or IPv6 /48
	BindAddress      // that, and the IPv4 address or IPv6 /64
)

// Client is who presents a ticket. The address is zero on a unix socket.
type Client struct {
	Address   netip.Addr
	UserAgent string
}

// appendTo appends what the signature covers of the client. The address comes
// with its length, so that no two clients give the same bytes.
func (c Client) appendTo(message []byte, bind Bind) []byte {
	if bind == BindNone {
		return message
	}
	address := c.Address.Unmap()
	bytes := address.As16()
	var part []byte
	switch {
	case bind == BindNetwork && address.Is4():
		part = bytes[12:15]
	case bind == BindAddress && address.Is4():
		part = bytes[12:]
	case bind == BindNetwork && address.Is6():
		part = bytes[:6]
	case bind == BindAddress && address.Is6():
		part = bytes[:8]
	}
	message = append(message, byte(len(part)))
	message = append(message, part...)
	return append(message, c.UserAgent...)
}
