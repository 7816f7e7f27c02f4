"""A peer written from docs/internals/protocol.md, on dissononce's Noise, calls the elements."""

import base64
import hashlib
import hmac
import os
import socket
import struct

from calls import Ear, ends, two_way
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305
from dissononce.dh.x25519.public import PublicKey
from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory

NOISE = NoiseProtocolFactory().get_noise_protocol("Noise_NNpsk0_25519_ChaChaPoly_SHA256")
DIAL, ANSWER, CONFIRM, VERDICT, SEALED = 0x10, 0x11, 0x12, 0x13, 0x18
PROBE, INSTALL, RESPONSE, ACK = 0x10, 0x11, 0x20, 0x21
SUITE = b"boat suite=aes-256-gcm"
TO_RESPONDER, TO_INITIATOR = b"\0", b"\1"


def extract(salt, data):
    return hmac.digest(salt, data, hashlib.sha256)


def expand(key, label, context=b""):
    return extract(key, label + b"\0" + context + b"\1")


def text(data):
    return struct.pack(">H", len(data)) + data


class Peer:
    def __init__(self, port, key, features=0):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.connect(("127.0.0.1", port))
        self.socket.settimeout(30)
        self.counter = 0
        self.master = self.shake_hands(key, features)
        self.link_key = expand(self.master, b"link key")

    def shake_hands(self, key, features):
        header = b"SV\1\1\0" + os.urandom(4)
        noise = NOISE.create_handshakestate()
        noise.initialize(NOISE.pattern, True, bytes([DIAL]) + header, psks=(key,))
        dial, greeting = bytearray(), bytearray()
        noise.write_message(os.urandom(16) + struct.pack(">HB", 10000, features) + bytes(8), dial)
        self.socket.send(bytes([DIAL]) + header + bytes(16) + dial)
        answer = self.socket.recv(2048)
        assert answer[:10] == bytes([ANSWER]) + header
        first, second = noise.read_message(answer[10:], greeting)
        assert greeting[16:18] == struct.pack(">H", 150) and not greeting[18] & 1
        assert greeting[19:] == bytes(8)
        self.socket.send(bytes([CONFIRM]) + header + first.encrypt_with_ad(b"", b""))
        secrets = first._key + second._key + bytes(32)
        master = extract(noise.symmetricstate.get_handshake_hash(), secrets)
        assert (
            self.socket.recv(2048) == bytes([VERDICT]) + header + expand(master, b"accepted")[:16]
        )
        return master

    def control(self, direction):
        return ChaCha20Poly1305(expand(self.link_key, b"control", direction))

    def send(self, kind, body):
        counter = struct.pack(">Q", self.counter)
        self.counter += 1
        sealed = self.control(TO_RESPONDER).encrypt(
            bytes(4) + counter, bytes([kind, 0]) + body, b""
        )
        self.socket.send(bytes([SEALED]) + counter + sealed)

    def receive(self, kind=None, epoch=0):
        """The next such message after its epoch. With no kind, a media packet of that epoch."""
        while True:
            data = self.socket.recv(2048)
            if data[0] == SEALED:
                plain = self.control(TO_INITIATOR).decrypt(bytes(4) + data[1:9], data[9:], b"")
                if plain[0] == kind and plain[1:10] == struct.pack(">BQ", 0, epoch):
                    return plain[10:]
            elif kind is None and data[0] == 0x40 | epoch:
                return data

    def epoch_one(self, direction, pair, theirs):
        shared = NOISE.dh.dh(pair, PublicKey(theirs))
        shares = [pair.public.data, theirs][:: 1 if direction == TO_RESPONDER else -1]
        context = direction + struct.pack(">BQ", 0, 1) + b"".join(shares)
        return expand(extract(self.link_key, shared), b"epoch", context)


def cipher(secret):
    return AESGCM(expand(secret, b"media", SUITE))


def test_handshake_rounds_and_media_both_ways(launch, key_file):
    listening, calling = ends("key-file=call.key rekey-interval=100", "")
    ear = Ear()
    launch(two_way(listening, ear, 77)).wait_for("waiting for a caller")
    peer = Peer(int(calling.split(":")[1]), base64.b64decode(key_file.read_text()))

    def assert_hears(epoch, secret):
        packet = peer.receive(epoch=epoch)
        rtp = cipher(secret).decrypt(bytes(8) + packet[:4], packet[4:], b"")
        assert (len(packet) - len(rtp), rtp[11]) == (20, 77)

    def assert_is_heard(epoch, secret):
        label, zeros = bytes([0x40 | epoch, 0, 0, 0]), b"\x80" + bytes(171)
        peer.socket.send(label + cipher(secret).encrypt(bytes(8) + label, zeros, b""))
        assert ear.hear() == [zeros]

    assert text(SUITE) in peer.receive(INSTALL)
    peer.send(ACK, struct.pack(">QB", 0, 0) + text(b""))
    assert_hears(0, expand(peer.master, b"epoch 0", TO_INITIATOR + b"\0"))
    probe, pair = peer.receive(PROBE, 1), NOISE.dh.generate_keypair()
    peer.send(RESPONSE, struct.pack(">Q", 1) + pair.public.data + probe[32:40])
    peer.receive(INSTALL, 1)
    peer.send(ACK, struct.pack(">QB", 1, 0) + text(b""))
    assert_hears(1, peer.epoch_one(TO_INITIATOR, pair, probe[:32]))

    form = text(SUITE) + text(b"application/x-rtp") + bytes(4)
    peer.send(INSTALL, struct.pack(">QQIB", 0, 0, 0, 1) + form)
    peer.receive(ACK)
    assert_is_heard(0, expand(peer.master, b"epoch 0", TO_RESPONDER + b"\0"))
    pair = NOISE.dh.generate_keypair()
    peer.send(PROBE, struct.pack(">Q", 1) + pair.public.data + bytes(25))
    response = peer.receive(RESPONSE, 1)
    peer.send(INSTALL, struct.pack(">QQIB", 1, 1, 100, 0))
    peer.receive(ACK, 1)
    assert_is_heard(1, peer.epoch_one(TO_RESPONDER, pair, response[:32]))
