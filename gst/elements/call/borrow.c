#include "elements/call/borrow.h"

/* g_param_spec_override() would hide the property from gst-inspect. */
static GParamSpec *twin_of(GParamSpec *spec) {
  const char *name = spec->name, *blurb = g_param_spec_get_blurb(spec);
  GParamFlags flags = spec->flags & ~(G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS);
  const GValue *usual = g_param_spec_get_default_value(spec);
#define RANGE(TYPE) G_PARAM_SPEC_##TYPE(spec)->minimum, G_PARAM_SPEC_##TYPE(spec)->maximum
  switch (G_TYPE_FUNDAMENTAL(spec->value_type)) {
  case G_TYPE_STRING:
    return g_param_spec_string(name, NULL, blurb, g_value_get_string(usual), flags);
  case G_TYPE_BOOLEAN:
    return g_param_spec_boolean(name, NULL, blurb, g_value_get_boolean(usual), flags);
  case G_TYPE_ENUM:
    return g_param_spec_enum(name, NULL, blurb, spec->value_type, g_value_get_enum(usual), flags);
  case G_TYPE_INT:
    return g_param_spec_int(name, NULL, blurb, RANGE(INT), g_value_get_int(usual), flags);
  case G_TYPE_UINT:
    return g_param_spec_uint(name, NULL, blurb, RANGE(UINT), g_value_get_uint(usual), flags);
  case G_TYPE_DOUBLE:
    return g_param_spec_double(name, NULL, blurb, RANGE(DOUBLE), g_value_get_double(usual), flags);
  case G_TYPE_INT64:
    return g_param_spec_int64(name, NULL, blurb, RANGE(INT64), g_value_get_int64(usual), flags);
  case G_TYPE_UINT64:
    return g_param_spec_uint64(name, NULL, blurb, RANGE(UINT64), g_value_get_uint64(usual), flags);
  case G_TYPE_FLAGS:
    return g_param_spec_flags(name, NULL, blurb, spec->value_type, g_value_get_flags(usual), flags);
  case G_TYPE_BOXED:
    return g_param_spec_boxed(name, NULL, blurb, spec->value_type, flags);
  default:
    g_return_val_if_reached(NULL);
  }
#undef RANGE
}

void sv_borrow_properties(GObjectClass *object_class, GType lender, guint first_id,
                          const char *only) {
  GObjectClass *lender_class = g_type_class_ref(lender);
  guint count;
  g_autofree GParamSpec **specs = g_object_class_list_properties(lender_class, &count);
  for (guint i = 0; i < count; i++)
    if (!g_object_class_find_property(object_class, specs[i]->name) &&
        (!only || g_str_equal(only, specs[i]->name)))
      g_object_class_install_property(object_class, first_id + i, twin_of(specs[i]));
  g_type_class_unref(lender_class);
}

static void pass_on(GClosure *closure, GValue *result, guint count, const GValue *values,
                    gpointer hint, gpointer unused G_GNUC_UNUSED) {
  GObject *child =
      G_STRUCT_MEMBER(GObject *, g_value_get_object(values), GPOINTER_TO_SIZE(closure->data));
  const char *name = g_signal_name(((GSignalInvocationHint *)hint)->signal_id);
  g_autofree GValue *passed = g_memdup2(values, count * sizeof *values);
  passed[0] = (GValue)G_VALUE_INIT;
  g_value_init_from_instance(passed, child);
  g_signal_emitv(passed, g_signal_lookup(name, G_OBJECT_TYPE(child)), 0, result);
  g_value_unset(passed);
}

void sv_borrow_actions(GType type, GType lender, gsize offset) {
  gpointer lender_class = g_type_class_ref(lender);
  guint count;
  g_autofree guint *ids = g_signal_list_ids(lender, &count);
  for (guint i = 0; i < count; i++) {
    GSignalQuery signal;
    g_signal_query(ids[i], &signal);
    if (!(signal.signal_flags & G_SIGNAL_ACTION))
      continue;
    GClosure *closure = g_closure_new_simple(sizeof(GClosure), GSIZE_TO_POINTER(offset));
    g_closure_set_marshal(closure, pass_on);
    g_signal_newv(signal.signal_name, type, G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, closure, NULL,
                  NULL, NULL, signal.return_type, signal.n_params, (GType *)signal.param_types);
  }
  g_type_class_unref(lender_class);
}
