"""A second implementation of each framing, from docs/internals/framings.md and the papers."""

import ctypes
import hashlib
import hmac
import struct

from Cryptodome.Cipher import AES, ARC4, CAST, DES, DES3, Blowfish, ChaCha20_Poly1305
from Cryptodome.Hash import Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand


def xor(data, *streams):
    for stream in streams:
        data = bytes(a ^ b for a, b in zip(data, stream[: len(data)], strict=True))
    return data


def split_rtp(packet):
    size = 12 + 4 * (packet[0] & 15)
    if packet[0] & 0x10:
        size += 4 + 4 * int.from_bytes(packet[size + 2 : size + 4], "big")
    return packet[:size], packet[size:]


def index_of(label):
    return int.from_bytes(label, "big") & 0xFFFFF


def pad(data, block, more=0):
    count = block - len(data) % block + more
    return data + bytes([count]) * count


def cbc(encrypt, iv, data):
    out = b""
    for at in range(0, len(data), len(iv)):
        iv = encrypt(xor(data[at : at + len(iv)], iv))
        out += iv
    return out


def tea_block(key, cycles, block):
    k, (y, z), total = struct.unpack("!4I", key), struct.unpack("!2I", block), 0
    for _ in range(cycles):
        total += int((5**0.5 - 1) * 2**31)
        y = (y + (((z << 4) + k[0]) ^ (z + total) ^ ((z >> 5) + k[1]))) % 2**32
        z = (z + (((y << 4) + k[2]) ^ (y + total) ^ ((y >> 5) + k[3]))) % 2**32
    return struct.pack("!2I", y, z)


def idea_block(key, block):
    """By libgcrypt, since neither Python library has IDEA on Debian."""
    gcrypt, handle, size = ctypes.CDLL("libgcrypt.so.20"), ctypes.c_void_p(), ctypes.c_size_t
    out, idea, ecb = ctypes.create_string_buffer(8), 1, 1
    gcrypt.gcry_check_version(None)
    assert gcrypt.gcry_cipher_open(ctypes.byref(handle), idea, ecb, 0) == 0
    assert gcrypt.gcry_cipher_setkey(handle, key, size(16)) == 0
    assert gcrypt.gcry_cipher_encrypt(handle, out, size(8), block, size(8)) == 0
    gcrypt.gcry_cipher_close(handle)
    return out.raw


def aes_cm(key, iv, size):
    return AES.new(key, AES.MODE_CTR, nonce=b"", initial_value=iv << 16).encrypt(bytes(size))


class Epoch:
    """From one line of the key log."""

    def __init__(self, line):
        self.key = bytes.fromhex(line["key"])
        self.name, *settings = line["suite"].split()
        self.settings = dict(setting.split("=") for setting in settings)
        self.label_start = 1 << 10 | int(line["epoch"]) % 64 << 4 | int(line["stream"])
        self.string, self.first_index = None, None

    def label_of(self, sealed):
        """None for a packet of another epoch."""
        tag = {"poly1305": 16, "hmac-sha1": 20}.get(self.settings.get("auth"), 0)
        label = sealed[:4] if self.name == "boat" else sealed[len(sealed) - tag - 4 :][:4]
        return label if int.from_bytes(label, "big") >> 20 == self.label_start else None

    def expected(self, plain, sealed):
        """What `sealed` should be. It gives only its label, and E2VoIP2's random string."""
        label = self.label_of(sealed)
        if self.name in ("boat", "barepc"):
            return getattr(self, self.name)(label, plain)
        header, body = split_rtp(plain)
        if self.name == "e2voip":
            packet = header + self.e2voip(label, body, split_rtp(sealed)[1]) + label
        else:
            packet = header + getattr(self, self.name)(label, header, body) + label
        if self.settings["auth"] == "none":
            return packet
        key, nonce = self.derive("tag", 32), bytes(12) + label
        return packet + Poly1305.new(key=key, cipher=AES, nonce=nonce, data=packet).digest()

    def derive(self, purpose, size):
        return HKDFExpand(SHA256(), size, purpose.encode() + b"\0").derive(self.key)

    def iv(self, label):
        return AES.new(self.derive("iv", 16), AES.MODE_ECB).encrypt(bytes(12) + label)

    def srtp_key(self, srtp_label, size):
        master = self.derive("master", 30)
        return aes_cm(master[:16], int.from_bytes(master[16:], "big") ^ srtp_label << 48, size)

    def boat(self, label, plain):
        nonce = bytes(8) + label
        if self.settings["suite"] == "rc4-md5":
            rc4 = ARC4.new(hmac.digest(self.key, label, "md5"))
            return label + rc4.encrypt(plain + hashlib.md5(plain).digest())
        if self.settings["suite"] == "aes-256-gcm":
            aead = AES.new(self.key, AES.MODE_GCM, nonce=nonce)
        else:
            aead = ChaCha20_Poly1305.new(key=self.key, nonce=nonce)
        return label + b"".join(aead.encrypt_and_digest(plain))

    def secvoip(self, label, header, body):
        position = index_of(label) % int(self.settings["group-size"])
        ssrc = int.from_bytes(header[8:12], "big")
        salt = int.from_bytes(self.srtp_key(2, 14), "big")
        iv = ssrc << 48 ^ salt ^ (index_of(label) - position)
        string = aes_cm(self.srtp_key(0, 16), iv, len(body))
        return xor(body, self.srtp_key(0x80 + position, len(body)), string)

    def e2voip(self, label, body, sealed_body):
        if self.string is not None and len(body) <= len(self.string):
            position = index_of(label) - self.first_index
            if position < int(self.settings["group-size"]):
                key = self.srtp_key(0x80 + position, len(body))
                return xor(body, key, self.string) + bytes([position])
        excess = -2 * len(body) % 16
        key, iv = self.derive("cipher", 16), self.iv(label)
        opened = AES.new(key, AES.MODE_CBC, iv).decrypt(sealed_body[: 2 * len(body) + excess])
        self.string, self.first_index = opened[len(body) :], index_of(label)
        return AES.new(key, AES.MODE_CBC, iv).encrypt(body + self.string) + bytes([0x80 + excess])

    def tea(self, label, _, body):
        key, cycles = self.derive("cipher", 16), int(self.settings["cycles"])
        if self.settings["mode"] == "cbc":
            return cbc(lambda b: tea_block(key, cycles, b), self.iv(label)[:8], pad(body, 8))
        counters = [label + struct.pack("!I", n) for n in range(len(body) // 8 + 1)]
        return xor(body, b"".join(tea_block(key, cycles, counter) for counter in counters))

    def block(self, label, _, body):
        name, iv = self.settings["cipher"], self.iv(label)[:8]
        key = self.derive("cipher", {"des": 8, "3des": 24}.get(name, 16))
        if name == "idea":
            return cbc(lambda block: idea_block(key, block), iv, pad(body, 8))
        module = {"des": DES, "3des": DES3, "blowfish": Blowfish, "cast128": CAST}[name]
        return module.new(key, module.MODE_CBC, iv).encrypt(pad(body, 8))

    def barepc(self, label, plain):
        header, body = split_rtp(plain)
        if self.settings["auth"] == "sha1":
            body += hashlib.sha1(plain).digest()
        key = self.derive("cipher", int(self.settings["key-bits"]) // 8)
        padded = pad(body, 16, more=16 if header[0] & 0x20 else 0)
        packet = bytes([header[0] | 0x20]) + header[1:]
        packet += AES.new(key, AES.MODE_CBC, self.iv(label)).encrypt(padded) + label
        if self.settings["auth"] == "hmac-sha1":
            packet += hmac.digest(self.derive("tag", 20), packet, "sha1")
        return packet
