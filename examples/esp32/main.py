"""Streams an I2S microphone to Tonelark, and prints each token. Fill in the settings first."""

import ssl
import time

import network
import ntptime
from machine import I2S, Pin
from tonelark_stream import Stream

WIFI_NAME, WIFI_PASSWORD = "", ""
HOST, PORT = "", 443
KEY = ""  # From: tonelark keys create esp32 --can stream
RATE = 16_000


def listen(microphone, tls):
    block = bytearray(2 * RATE // 25)
    stream = Stream(HOST, PORT, tls, key=KEY, device="esp32", rate=RATE)
    try:
        while True:
            size = microphone.readinto(block)
            stream.send(block[:size])
            for event in stream.events():
                if event["type"] == "token":
                    print(event["vowel"], event["tone"])
                elif "message" in event:
                    print(event["message"])
    finally:
        stream.close()


def main():
    wifi = network.WLAN(network.STA_IF)
    wifi.active(True)
    wifi.connect(WIFI_NAME, WIFI_PASSWORD)
    pins = {"sck": Pin(32), "ws": Pin(25), "sd": Pin(33)}
    microphone = I2S(0, mode=I2S.RX, bits=16, format=I2S.MONO, rate=RATE, ibuf=32_000, **pins)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_verify_locations(cafile="ca.der")
    while True:
        try:
            if time.gmtime()[0] < 2026:
                ntptime.settime()  # No certificate is valid until the board knows the date.
            listen(microphone, tls)
        except (OSError, ValueError) as error:
            print("Trying again:", error)
            time.sleep(3)


main()
