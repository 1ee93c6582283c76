import { describeChannel } from '../conformance.js';
import { startHarness } from './harness.js';

describeChannel('Discord', startHarness);
