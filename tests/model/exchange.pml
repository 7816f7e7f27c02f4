/* The post-quantum exchange of one session: quantum/exchange.c. End 0 is the responder and sends
 * the key, and end 1 the ciphertext. Each of those has two blocks here. */

#define ALL 3    /* a set of blocks */
#define BURSTS 2 /* before the network heals */
#define ROOM 8   /* for them, and for those made while it heals */
#define AT(e, burst) ((e) * ROOM + (burst))

/* The network, by sender. A receipt is kept under the end whose query it answers. */
byte pieces[2], queries[2];
byte receipts[2 * ROOM]; /* a set of sets of missing blocks */
bool installs[2];

byte out_missing[2], in_missing[2], burst[2];
bool burst_is_due[2], mixed[2], put_off[2], installed[2];

hidden byte e, k, interval;

inline install(e) {
  /* No media key is made without the secret. */
  assert(mixed[e]);
  installed[e] = true
}

inline send_burst(e) {
  pieces[e] = pieces[e] | out_missing[e];
  burst[e]++; burst_is_due[e] = false;
  queries[e] = queries[e] | BIT(burst[e])
}

inline take_piece(e, block) {
  WHEN(e == 0) out_missing[e] = 0 END;
  WHEN(HAS(in_missing[e], block))
    in_missing[e] = in_missing[e] & ~BIT(block);
    WHEN(!in_missing[e])
      /* A second time would leave the two ends with different secrets. */
      assert(!mixed[e]);
      mixed[e] = true;
      WHEN(e == 1) out_missing[e] = ALL END;
      WHEN(put_off[e]) install(e) END
    END
  END
}

inline take_query(e, number) {
#ifdef FAULT_NO_RECEIPT_WHEN_DONE
  WHEN(!mixed[e])
#else
  WHEN(true)
#endif
    receipts[AT(1 - e, number)] = receipts[AT(1 - e, number)] | BIT(in_missing[e])
  END
}

inline take_receipt(e, number, missing) {
  out_missing[e] = out_missing[e] & missing;
  WHEN(number == burst[e]) burst_is_due[e] = true END
}

inline take_install(e) {
#ifdef FAULT_EARLY_INSTALL
  install(e)
#else
  if
  :: mixed[e] -> install(e)
  :: else -> put_off[e] = true
  fi
#endif
}

/* Only what is sent from now on gets through. */
inline heal() {
  for (interval : 1 .. 2) {
    for (e : 0 .. 1) {
      WHEN(out_missing[e])
        pieces[e] = 0;
        WHEN(burst_is_due[e]) send_burst(e) END;
        WHEN(HAS(pieces[e], 0)) k = 1 - e; take_piece(k, 0) END;
        WHEN(HAS(pieces[e], 1)) k = 1 - e; take_piece(k, 1) END;
        receipts[AT(e, burst[e])] = 0;
        k = 1 - e; take_query(k, burst[e]);
        WHEN(receipts[AT(e, burst[e])]) take_receipt(e, burst[e], in_missing[1 - e]) END
      END
    }
  }
  assert(mixed[0] && mixed[1] && !out_missing[0] && !out_missing[1])
}

#define RECEIPT(e, number, missing) \
  :: d_step { HAS(receipts[AT(e, number)], missing) -> take_receipt(e, number, missing) }

#define REPLIES(e, number) \
  RECEIPT(e, number, 0) RECEIPT(e, number, 1) RECEIPT(e, number, 2) RECEIPT(e, number, 3) \
  :: d_step { HAS(queries[1 - e], number) -> take_query(e, number) }

#define EVENTS(e) REPLIES(e, 1) REPLIES(e, 2) \
  :: d_step { HAS(pieces[1 - e], 0) -> take_piece(e, 0) } \
  :: d_step { HAS(pieces[1 - e], 1) -> take_piece(e, 1) } \
  :: d_step { out_missing[e] && burst_is_due[e] && burst[e] < BURSTS -> send_burst(e) } \
  :: d_step { mixed[e] -> installs[e] = true } \
  :: d_step { installs[1 - e] -> take_install(e) }

active proctype exchange() {
  out_missing[0] = ALL; in_missing[0] = ALL; in_missing[1] = ALL;
  burst_is_due[0] = true; burst_is_due[1] = true;
  do
  EVENTS(0) EVENTS(1)
  :: d_step { heal(); skip }; break
  od
}
