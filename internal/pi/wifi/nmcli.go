package wifi

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// joinSeconds covers a slow router's DHCP.
const joinSeconds = 45

func nmcli(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, (joinSeconds+15)*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, "nmcli", args...)
	command.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "LANGUAGE=") // untranslated, with names intact
	command.WaitDelay = time.Second
	var complaint bytes.Buffer
	command.Stderr = &complaint
	out, err := command.Output()
	if err != nil {
		if _, reason, said := strings.Cut(complaint.String(), "Error: "); said {
			reason, _, _ = strings.Cut(reason, "\n")
			return "", fmt.Errorf("NetworkManager: %s", reason)
		}
		return "", fmt.Errorf("NetworkManager: %w", err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// table runs a listing whose fields hold no colon or line break.
func table(ctx context.Context, fields string, command ...string) ([][]string, error) {
	out, err := nmcli(ctx, append([]string{"--terse", "--fields", fields}, command...)...)
	return splitRows(out, strings.Count(fields, ",")+1), err
}

func splitRows(out string, columns int) (rows [][]string) {
	for line := range strings.SplitSeq(out, "\n") {
		if row := strings.Split(line, ":"); len(row) == columns {
			rows = append(rows, row)
		}
	}
	return rows
}

// Radio is the state of the machine's Wi-Fi.
type Radio struct {
	Present bool
	// Profile is the UUID of the connection that is up, or empty.
	Profile string
}

// ReadRadio asks NetworkManager what the radio is doing.
func ReadRadio(ctx context.Context) (Radio, error) {
	rows, err := table(ctx, "TYPE,STATE,CON-UUID", "device", "status")
	var radio Radio
	for _, row := range rows {
		if row[0] == "wifi" {
			radio.Present = true
			if strings.HasPrefix(row[1], "connected") {
				radio.Profile = row[2]
			}
		}
	}
	return radio, err
}

// Profiles returns the SSID of each saved Wi-Fi connection, by UUID.
func Profiles(ctx context.Context) (map[string]string, error) {
	rows, err := table(ctx, "TYPE,UUID", "connection", "show")
	if err != nil {
		return nil, err
	}
	profiles := map[string]string{}
	for _, row := range rows {
		if row[0] == "802-11-wireless" {
			profiles[row[1]], err = nmcli(ctx, "--escape", "no", "--get-values", "802-11-wireless.ssid", "connection", "show", "uuid", row[1])
			if err != nil {
				return nil, err
			}
		}
	}
	return profiles, nil
}

// Sighting is an access point in reach.
type Sighting struct {
	SSID    string
	Signal  int // 0 .. 100
	Secured bool
}

// Scan lists the access points that show a name. It stalls traffic for a few seconds.
func Scan(ctx context.Context) ([]Sighting, error) {
	rows, err := table(ctx, "SSID-HEX,SIGNAL,SECURITY", "device", "wifi", "list")
	return sightings(rows), err
}

func sightings(rows [][]string) (seen []Sighting) {
	for _, row := range rows {
		if ssid, _ := hex.DecodeString(row[0]); len(bytes.Trim(ssid, "\x00")) > 0 {
			signal, _ := strconv.Atoi(row[1])
			seen = append(seen, Sighting{string(ssid), signal, row[2] != ""})
		}
	}
	return seen
}

// Add saves a new profile for the network, and returns its UUID.
func Add(ctx context.Context, n Network) (string, error) {
	uuid := uuidOf(rand.Text())
	args := []string{
		"connection", "add", "type", "wifi", "con-name", "carctl-wifi-" + uuid[:8], "connection.uuid", uuid,
		"ssid", n.SSID, "wifi.hidden", strconv.FormatBool(n.Hidden),
	}
	if n.Password != "" {
		args = append(args, "wifi-sec.key-mgmt", "wpa-psk", "wifi-sec.psk", n.key())
	}
	_, err := nmcli(ctx, args...)
	return uuid, err
}

// Activate leaves the present network for a saved one, and waits until that is up.
func Activate(ctx context.Context, uuid string) error {
	_, err := nmcli(ctx, "--wait", strconv.Itoa(joinSeconds), "connection", "up", "uuid", uuid)
	return err
}

// Forget deletes a profile.
func Forget(ctx context.Context, uuid string) error {
	_, err := nmcli(ctx, "connection", "delete", "uuid", uuid)
	return err
}
