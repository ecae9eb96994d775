#pragma once

#include <juce_events/juce_events.h>

namespace tactus::plugin::test {

/// Runs the message loop until `isDone` holds. False if it does not within half a minute.
template <class Condition>
bool dispatchUntil(Condition isDone) {
    for (int turn = 0; turn < 3000 && !isDone(); ++turn)
        juce::MessageManager::getInstance()->runDispatchLoopUntil(10);
    return isDone();
}

} // namespace tactus::plugin::test
