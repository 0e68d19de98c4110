#include "agent/sources/virtual/late_probes.h"

#include "agent/sources/virtual/census.h"
#include "agent/vm/vm.h"

bool late_probes_may_be_needed(const struct source_run *run) {
    return run->world && run->world->vm.major_version >= VIRTUAL_FIRST_JDK;
}

void late_probes_offer(struct late_probes *probes) {
    if (!probes->run || probes->is_settled)
        return;
    bool is_gentle = probes->run->plan->gentle;
    if ((is_gentle || !vm_is_starting()) && !census_is_needed(vm_jni()))
        return;
    struct error why;
    error_set(&why, ERR_UNSUPPORTED, "--gentle changes no class");
    probes->is_added = !is_gentle && probes_add(probes->set, &why);
    probes->is_settled = true;
    if (!probes->is_added)
        quality_note(probes->run->quality, probes->source, "%s are not recorded: %s",
                     probes->subject, why.message);
}
